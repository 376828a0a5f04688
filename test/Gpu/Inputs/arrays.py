"""Uses CuPy, with its pool on, in the way that the argument names."""

import sys

import cupy
import numpy

FILL = (
    'extern "C" __global__ void fill(float *y, int n) { if (threadIdx.x <= n) y[threadIdx.x] = 2; }'
)
x = cupy.arange(1000, dtype="float32")


def raw(last: int = 1000) -> None:
    cupy.RawKernel(FILL, "fill")((1,), (1024,), (x, cupy.int32(last)))
    cupy.cuda.runtime.deviceSynchronize()


def elementwise() -> None:
    cupy.ElementwiseKernel("raw T x", "T y", "y = x[i + 1]", "shift")(x, cupy.empty_like(x)).get()


def right() -> None:
    host = x.get()
    for operation in (
        lambda m, a: m.sqrt(a[::-1]) + a,
        lambda m, a: a.reshape(10, 100).T.sum(axis=1),
        lambda m, a: m.concatenate([a[3:], a[:7]]).cumsum(),
        lambda m, a: m.sort(a[a % 3 == 0][::-1]),
    ):
        assert numpy.allclose(operation(cupy, x).get(), operation(numpy, host))  # type: ignore[no-untyped-call]
    raw(999)
    assert cupy.get_default_memory_pool().used_bytes() == 4096


def caught() -> None:
    import gpubounds

    gpubounds.enable()
    try:
        raw()
    except gpubounds.Fault as fault:
        print(fault)
    assert x.sum().item() == 2000
    print("reached the end")


globals()[sys.argv[1]]()
