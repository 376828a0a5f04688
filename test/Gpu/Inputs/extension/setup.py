from gpubounds.torch import BuildExtension
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension

setup(
    name="extension",
    ext_modules=[CUDAExtension("extension", ["Bindings.cpp", "Extension.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
