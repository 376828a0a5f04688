"""Compiles sources with an NVRTC found by dlopen, and says whose code each got."""

import ctypes
import sys
from collections.abc import Collection

nvrtc = ctypes.CDLL(sys.argv[1])
KERNEL = 'extern "C" __global__ void k(float *y) { y[threadIdx.x] = VALUE; }'
OTHERWISE = "#define VALUE 2\n"


def texts(words: Collection[str]) -> object:
    return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


def output(program: ctypes.c_void_p, kind: str) -> bytes:
    size = ctypes.c_size_t()
    assert getattr(nvrtc, f"nvrtcGet{kind}Size")(program, ctypes.byref(size)) == 0
    content = ctypes.create_string_buffer(size.value)
    assert getattr(nvrtc, f"nvrtcGet{kind}")(program, content) == 0
    return content.raw


def show(
    title: str,
    source: str,
    *options: str,
    headers: dict[str, str] | None = None,
    expression: bytes | None = None,
) -> None:
    headers = headers or {}
    program = ctypes.c_void_p()
    contents = texts(list(headers.values()))
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source.encode(), b"my.cu", len(headers), contents, texts(headers)
    )
    if expression:
        nvrtc.nvrtcAddNameExpression(program, expression)
    options = ("-arch=sm_90", *options)
    if nvrtc.nvrtcCompileProgram(program, len(options), texts(options)) != 0:
        print(title, "fails:", output(program, "ProgramLog").decode().splitlines()[0], flush=True)
        return
    ptx, cubin = output(program, "PTX"), output(program, "CUBIN")
    assert cubin.startswith(b"\x7fELF")
    assert (b"__gpubounds" in ptx) == (b"__gpubounds" in cubin)
    if expression:
        lowered = ctypes.c_char_p()
        nvrtc.nvrtcGetLoweredName(program, expression, ctypes.byref(lowered))
        assert lowered.value
        assert b".entry " + lowered.value in ptx
    value = "2" if b"1073741824" in ptx or b"0f40000000" in ptx else "other"
    if b"sqrt." in ptx:
        value = "approximate" if b"sqrt.approx" in ptx else "exact"
    print(title, "checked" if b"__gpubounds" in ptx else "plain", value, flush=True)
    assert nvrtc.nvrtcDestroyProgram(ctypes.byref(program)) == 0


show("on disk", '#include "value.h"\n' + KERNEL, "-I", sys.argv[2])
if len(sys.argv) > 3:
    show("in memory", "#include <a/b.h>\n" + KERNEL, headers={"a/b.h": "#define VALUE 2"})
    template = "template <class T> __global__ void t(T *y) { *y = VALUE; }"
    show("template", template, "-DVALUE=2", "--std=c++14", expression=b"t<float>")
    own = "typedef long long int64_t; namespace std { struct tuple; } float two() { return 2; }\n"
    show("own types", own + KERNEL, "-DVALUE=two()", "-default-device")
    show("root", KERNEL, "-DVALUE=sqrtf(*y)")
    show("fast root", KERNEL, "-DVALUE=sqrtf(*y)", "--use_fast_math")
    show("wrong", KERNEL)
    show("refused", "#ifdef __clang__\n#define VALUE 3\n#else\n" + OTHERWISE + "#endif\n" + KERNEL)
    show(
        "for NVRTC",
        "#if !__CUDACC_RTC__ || __NVCC__\n#define VALUE 3\n#else\n"
        + OTHERWISE
        + "#endif\n"
        + KERNEL,
    )
    show("clusters", KERNEL.replace("void", "void __cluster_dims__(2, 1, 1)"), "-DVALUE=2")
    unseen = KERNEL.replace("void", "void __attribute__((cluster_dims(2, 1, 1)))")
    show("lost clusters", unseen, "-DVALUE=2")
    show("managed", "__managed__ float m[3];" + KERNEL, "-DVALUE=2; m[1] = 0")
    show(
        "lost managed", "__device__ __attribute__((managed)) float m;" + KERNEL, "-DVALUE=2; m = 0"
    )
    show("linked later", KERNEL, "-DVALUE=2", "-rdc=true")
