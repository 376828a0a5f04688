"""Spells a batch out for the oracle and for CUDA. A statement has the same line in both."""

from dataclasses import dataclass, field

from model import BYTES, Array, Kernel, Launch, Room, Space, Style


@dataclass
class Source:
    lines: list[str]
    # By kernel number: its lines, and that of its launch in plain host code.
    spans: dict[int, range] = field(default_factory=dict)
    launch_lines: dict[int, int] = field(default_factory=dict)
    host_code: dict[int, list[str]] = field(default_factory=dict)

    def add_kernel(self, kernel: Kernel, outside: str, head: str, inside: str) -> None:
        first = len(self.lines) + 1
        self.lines += [outside, head + " {", "  " + inside, *kernel.body, "}"]
        self.spans[kernel.number] = range(first, len(self.lines) + 1)

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def excerpt(self, kernel: Kernel) -> str:
        lines = [f"{line:5} {self.lines[line - 1]}" for line in self.spans[kernel.number]]
        lines += [f"      {line}" for line in self.host_code.get(kernel.number, [])]
        return "\n".join(lines)


def scalar_parameters(kernel: Kernel) -> list[str]:
    return [f"{kind} {name}" for name, kind in kernel.scalars.items()]


def oracle_source(kernels: list[Kernel]) -> Source:
    source = Source(['#include "Oracle.h"'])
    for kernel in kernels:
        arrays = [
            f"Pointer<{a.element}{f'[{a.columns}]' if a.columns else ''}> {a.name}{{{index}}};"
            for index, a in enumerate(kernel.arrays)
        ]
        scalars = [f"{p} = Values[{i}];" for i, p in enumerate(scalar_parameters(kernel))]
        head = f"void {kernel.name}(const long long *Values)"
        source.add_kernel(kernel, "", head, " ".join(arrays + scalars))
    source.lines.append(f"const Kernel Kernels[] = {{{', '.join(k.name for k in kernels)}}};")
    return source


def declaration(array: Array, room: Room) -> str:
    shape = f"[{room.after // array.granule}]" if array.is_fixed else "[]"
    shape += f"[{array.columns}]" if array.columns else ""
    aligned = f"__align__({array.alignment}) " if array.alignment > BYTES[array.element] else ""
    initial = " = {}" if array.space is Space.LOCAL else ""
    return f"{array.space.value}{aligned}{array.element} {array.name}{shape}{initial};"


def host_function(launch: Launch) -> list[str]:
    """The launch as a user would write it. The line before the frees launches."""
    kernel = launch.kernel
    lines = [f"void launch{kernel.number}() {{"]
    unknown = launch.values[0] if launch.style is Style.OPAQUE else None
    if unknown is not None and abs(unknown) > 1000:
        unknown = 1
    if unknown is not None:
        lines.append(f"  int u = opaque({unknown});")

    def spell(number: int) -> str:
        if abs(number) >= 2**31:
            return f"{number % 2**64}ull"
        if unknown is None or abs(number) > 2**20:
            return str(number)
        return f"(u + {number - unknown})" if number != unknown else "u"

    arguments, frees, shared = [], [], "0"
    for array, room in zip(kernel.arrays, launch.rooms, strict=True):
        name, unit = array.name, BYTES[array.element]
        size = f"{spell((room.before + room.after) // unit)} * sizeof({array.element})"
        if array.space is Space.DYNAMIC:
            shared = size
        elif array.space is Space.BUFFER:
            lines += [f"  {array.element} *{name};", f"  cudaMalloc(&{name}, {size});"]
            if array.is_input:
                lines.append(f"  fill({name}, {{{room.before}, {room.after}, {unit}}});")
            arguments.append(f"{name} + {room.before // unit}")
            frees.append(f"cudaFree({name});")
    arguments += map(spell, launch.values)
    grid = f"dim3({spell(launch.grid[0])}, {launch.grid[1]})"
    lines.append(f"  {kernel.name}<<<{grid}, dim3{launch.block}, {shared}>>>(")
    lines[-1] += ", ".join(arguments) + ");"
    return [*lines, "  " + " ".join(["finish();", *frees]), "}"]


def cuda_source(kernels: list[Kernel], launches: list[Launch]) -> Source:
    source = Source(['#include "Device.h"'])
    rooms = {launch.kernel.number: launch.rooms for launch in launches}
    for kernel in kernels:
        unlaunched = tuple(Room(0, array.granule) for array in kernel.arrays)
        outside, inside, parameters = [], [], []
        for array, room in zip(kernel.arrays, rooms.get(kernel.number, unlaunched), strict=True):
            if array.space is Space.BUFFER:
                parameters.append(f"{'const ' * array.is_input}{array.element} *{array.name}")
            elif array.space in (Space.DEVICE, Space.CONSTANT):
                outside.append(declaration(array, room))
            else:
                inside.append(declaration(array, room))
        parameters += scalar_parameters(kernel)
        limit = f"__launch_bounds__({kernel.most_threads}) " if kernel.most_threads else ""
        head = f"__global__ void {limit}{kernel.name}({', '.join(parameters)})"
        source.add_kernel(kernel, " ".join(outside), head, " ".join(inside))

    for launch in launches:
        if launch.style is not Style.TABLE:
            source.host_code[launch.kernel.number] = host_function(launch)
            source.lines += source.host_code[launch.kernel.number]
            source.launch_lines[launch.kernel.number] = len(source.lines) - 2
    source.lines.append("Kernel Kernels[] = {")
    for kernel in kernels:
        written = f"launch{kernel.number}" if kernel.number in source.host_code else "nullptr"
        source.lines.append(f"  {{(const void *){kernel.name}, {written}}},")
    source.lines.append("};")
    return source


def plan(kernels: list[Kernel], launches: list[Launch]) -> str:
    """The input of both programs, which Plan.h reads."""
    places = {kernel.number: place for place, kernel in enumerate(kernels)}
    lines = []
    for launch in launches:
        words = [places[launch.kernel.number], int(launch.style is not Style.TABLE)]
        words += [*launch.grid, *launch.block, len(launch.values)]
        words += [(value + 2**63) % 2**64 - 2**63 for value in launch.values]
        words.append(len(launch.rooms))
        for array, room in zip(launch.kernel.arrays, launch.rooms, strict=True):
            words += [room.before, room.after, BYTES[array.element] * array.is_input]
            words += [int(array.space is Space.BUFFER), int(array.space is Space.DYNAMIC)]
        lines.append(" ".join(map(str, words)) + "\n")
    return "".join(lines)
