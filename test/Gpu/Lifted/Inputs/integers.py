"""Writes kernels that apply each integer instruction to awkward numbers, or runs them."""

import hashlib
import itertools
import struct
import sys
from pathlib import Path

VALUES = [0, 1, 2, 7, 15, 16, 31, 32, 33, 63, 64, 0x80, 0x7FFF, 0x8000, 2**31 - 1, 2**31]
VALUES += [2**32 - 1, 2**63 - 1, 2**63, -1, -2, -77, 0x123456789ABCDEF0, -0x0FEDCBA987654321]
THREADS = len(VALUES) ** 2
KERNELS = 8


def of_type(kind, bits):
    """aN, bN and cN are the inputs with N bits, dN the result, and nN is no 0 or -1."""
    t, a, b, c, d = f"{kind}{bits}", *(f"{name}{bits}" for name in "abcd")
    for name in ("add", "sub", "min", "max", "mul.lo", "mul.hi"):
        yield f"{name}.{t} {d}, {a}, {b};", bits
    for name in ("div", "rem"):
        yield f"{name}.{t} {d}, {a}, n{bits};", bits
    for name in ("mad.lo", "mad.hi"):
        yield f"{name}.{t} {d}, {a}, {b}, {c};", bits
    for by in ("b32", 3, bits - 1, bits, 200):
        yield f"shr.{t} {d}, {a}, {by};", bits
        yield f"shl.b{bits} {d}, {a}, {by};", bits
    if bits < 64:
        yield f"mul.wide.{t} d{2 * bits}, {a}, {b};", 2 * bits
        yield f"mad.wide.{t} d{2 * bits}, {a}, -3, c{2 * bits};", 2 * bits
    if bits > 16:
        for start, length in ((0, 1), (3, 9), (0, bits), (bits - 1, 1), (bits - 4, 9), (5, 0)):
            yield f"bfe.{t} {d}, {a}, {start}, {length};", bits
    for name in ("abs", "neg") if kind == "s" else ():
        yield f"{name}.{t} {d}, {a};", bits
    for name in ("eq", "ne", "lt", "le", "gt", "ge") + ("lo", "ls", "hi", "hs") * (kind == "u"):
        yield f"setp.{name}.{t} p, {a}, {b}; selp.{t} {d}, {a}, 5, p;", bits
    for name in ("and", "or", "xor"):
        yield f"{name}.b{bits} {d}, {a}, {b}; not.b{bits} {d}, {d};", bits
        both = f"selp.{t} {d}, 1, 2, p; @q add.{t} {d}, {d}, 4;"
        yield f"setp.lt.{name}.{t} p|q, {a}, {b}, !odd; {both}", bits
    yield f"mov.{t} {d}, 9; @!odd sub.{t} {d}, {a}, 0x10;", bits
    # A register may be wider than the type.
    for to, width in itertools.product("su", (8, 16, 32, 64)):
        yield f"cvt.{to}{width}.{t} d64, a64;", 64
        yield f"cvt.{t}.{to}{width} {d}, a64;", bits


INSTRUCTIONS = [each for kind in "su" for bits in (16, 32, 64) for each in of_type(kind, bits)]
INSTRUCTIONS += [
    ("mov.b64 d64, {a32, b32};", 64),
    ("mov.b64 d64, {a16, b16, c16, a16};", 64),
    ("mov.b64 {_, d32}, a64;", 32),
    ("mov.b32 {_, d16}, a32;", 16),
    ("selp.f32 d32, 0f3F800000, 1.5, odd;", 32),
    ("mov.f64 d64, 0d3FF0000000000001;", 64),
    ("add.cc.u32 d32, a32, b32; addc.u32 d32, 0, 0;", 32),
    ("{ .reg .b32 a32; mov.b32 a32, 010; add.s32 d32, a32, b32; }", 32),
]


def kernel(number):
    lines = [
        f".visible .entry k{number}(.param .u64 input, .param .u64 output) {{",
        ".reg .pred p, q, odd; .reg .b32 t; .reg .b64 from, to;",
        *(f".reg .b{n} a{n}, b{n}, c{n}, d{n}, n{n};" for n in (16, 32, 64)),
        ".loc 1 1 0",
        "ld.param.u64 from, [input]; ld.param.u64 to, [output]; mov.u32 t, %tid.x;",
        "mad.wide.u32 from, t, 16, from; mad.wide.u32 to, t, 8, to;",
        "ld.global.v2.b64 {a64, b64}, [from]; mul.lo.u64 c64, a64, 77;",
        "and.b64 n64, b64, -3; or.b64 n64, n64, 1; and.b32 t, t, 1; setp.ne.b32 odd, t, 0;",
        *(f"cvt.u{n}.u64 {name}{n}, {name}64;" for n in (16, 32) for name in "abcn"),
    ]
    for row, (text, bits) in enumerate(INSTRUCTIONS[number::KERNELS]):
        lines.append(f"{text} st.global.b{bits} [to+{8 * THREADS * row}], d{bits};")
    return "\n".join([*lines, "ret; }"])


def run(cubin):
    import driver

    driver.start()
    module = driver.load(Path(cubin).read_bytes())
    pairs = [value % 2**64 for pair in itertools.product(VALUES, VALUES) for value in pair]
    given = driver.upload(struct.pack(f"{len(pairs)}Q", *pairs))
    for number in range(KERNELS):
        own = INSTRUCTIONS[number::KERNELS]
        size = 8 * THREADS
        results = driver.upload(bytes(size * len(own)))
        driver.launch(module, f"k{number}", THREADS, given, results)
        data = driver.download(results, size * len(own))
        for row, (text, _) in enumerate(own):
            print(text, hashlib.sha256(data[row * size :][:size]).hexdigest()[:16])


if sys.argv[1] == "write":
    print(f'.version 8.0\n.target {sys.argv[2]}\n.address_size 64\n.file 1 "integers"')
    print("\n".join(map(kernel, range(KERNELS))))
else:
    run(sys.argv[2])
