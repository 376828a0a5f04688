"""As much of the CUDA driver as it takes to load a cubin and launch its kernels."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

_cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if status := getattr(_cuda, name)(*arguments):
        raise RuntimeError(f"{name} gives {status}")


def start():
    context = c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)


def load(image):
    module = c_void_p()
    call("cuModuleLoadData", byref(module), image)
    return module


def variable(module, name):
    address = c_uint64()
    call("cuModuleGetGlobal_v2", byref(address), None, module, name.encode())
    return address


def write(address, data):
    call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
    return address


def upload(data):
    address = c_uint64()
    call("cuMemAlloc_v2", byref(address), c_size_t(len(data)))
    return write(address, data)


def download(address, size):
    data = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", data, address, c_size_t(size))
    return data.raw


def launch(module, name, threads, *arguments):
    function = c_void_p()
    call("cuModuleGetFunction", byref(function), module, name.encode())
    pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    call("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, None, pointers, None)
    call("cuCtxSynchronize")
