"""Compiles and links a kernel with libraries found by dlopen, and saves what they make."""

import ctypes
import sys
from collections.abc import Collection
from pathlib import Path

nvrtc = ctypes.CDLL(f"{sys.argv[1]}/libnvrtc.so")
linker = ctypes.CDLL(f"{sys.argv[1]}/libnvJitLink.so")
KERNEL = 'extern "C" __global__ void k(float *y) { y[threadIdx.x] = VALUE; }'


def texts(words: Collection[str]) -> object:
    return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


def output(program: ctypes.c_void_p, kind: str) -> bytes:
    size = ctypes.c_size_t()
    assert getattr(nvrtc, f"nvrtcGet{kind}Size")(program, ctypes.byref(size)) == 0
    content = ctypes.create_string_buffer(size.value)
    assert getattr(nvrtc, f"nvrtcGet{kind}")(program, content) == 0
    return content.raw


def compile_with(*options: str) -> dict[str, bytes]:
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), KERNEL.encode(), b"my.cu", 0, None, None)
    status = nvrtc.nvrtcCompileProgram(program, len(options), texts(options))
    print(status, output(program, "ProgramLog").rstrip(b"\0").decode())
    made = {} if status else {kind.lower(): output(program, kind) for kind in ("PTX", "CUBIN")}
    assert nvrtc.nvrtcDestroyProgram(ctypes.byref(program)) == 0
    return made


def link(ptx: bytes) -> bytes:
    handle, size, is_ptx = ctypes.c_void_p(), ctypes.c_size_t(), 2
    assert linker.nvJitLinkCreate(ctypes.byref(handle), 1, texts(["-arch=sm_90"])) == 0
    assert linker.nvJitLinkAddData(handle, is_ptx, ptx, ctypes.c_size_t(len(ptx)), b"k") == 0
    assert linker.nvJitLinkComplete(handle) == 0
    assert linker.nvJitLinkGetLinkedCubinSize(handle, ctypes.byref(size)) == 0
    cubin = ctypes.create_string_buffer(size.value)
    assert linker.nvJitLinkGetLinkedCubin(handle, cubin) == 0
    return cubin.raw


compile_with("-arch=sm_90")
compile_with("-arch=sm_90", "-DVALUE=2", "-G")
made = compile_with("-arch=sm_90", "-DVALUE=2")
for kind, content in (made | {"linked": link(made["ptx"])}).items():
    Path(f"{sys.argv[2]}.{kind}").write_bytes(content)
