"""Random kernels. A line holds at most one access, so that a line number names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from expressions import TYPES, Expressions, Value, binary, cast
from model import Array, Kernel, Space

SPACES = {
    Space.BUFFER: 12,
    Space.DYNAMIC: 2,
    Space.SHARED: 3,
    Space.LOCAL: 2,
    Space.DEVICE: 1,
    Space.CONSTANT: 1,
}
ELEMENTS = ("unsigned",) * 5 + ("unsigned char", "unsigned short", "size_t")
GLOBAL_X = "blockIdx.x * blockDim.x + threadIdx.x"
IDS = (*[GLOBAL_X] * 4, *["threadIdx.x"] * 3, "blockIdx.x", "threadIdx.x % 32", "threadIdx.x >> 5")
IDS_Y = ("blockIdx.y * blockDim.y + threadIdx.y", "threadIdx.y", "blockIdx.y * 4 + threadIdx.y")


def fits_table(array: Array) -> bool:
    """In a buffer, a loaded pointer may stray into another."""
    return array.space not in (Space.BUFFER, Space.CONSTANT)


class Writer:
    """Writes the body of one kernel."""

    def __init__(self, rng: Random, kernel: Kernel) -> None:
        self.rng = rng
        self.kernel = kernel
        uniforms = [Value(*scalar) for scalar in kernel.scalars.items()] * 4
        uniforms += [Value("(int)blockDim.x"), Value("gridDim.x", "unsigned")]
        # Only constant bounds can make an access to a fixed array right for every launch.
        self.make = Expressions(rng, uniforms, 0.8 if kernel.arrays[0].is_fixed else 0.25)
        self.chance = self.make.chance
        self.targets = [array for array in kernel.arrays if not array.is_input]
        self.depth = 0
        self.names = 0

    def line(self, text: str) -> None:
        self.kernel.body.append("  " * (self.depth + 1) + text)

    def fresh(self, stem: str, kind: str = "") -> Value:
        self.names += 1
        return Value(f"{stem}{self.names}", kind or self.rng.choice(TYPES))

    def declare(self, initial: Value | str, kind: str = "") -> Value:
        variable = self.fresh("v", kind)
        self.line(f"{variable.type} {variable} = {initial};")
        self.make.variables.append(variable)
        return variable

    @contextmanager
    def block(self, head: str, *variables: Value, tail: str = "}") -> Iterator[None]:
        outer = self.make.variables
        self.make.variables = [*outer, *variables]
        self.line(head + " {")
        self.depth += 1
        yield
        self.depth -= 1
        self.line(tail)
        self.make.variables = outer

    def write(self) -> None:
        self.line("unsigned sum = 0;")
        if self.kernel.is_lifted:
            for array in self.kernel.arrays:
                if array.space in (Space.SHARED, Space.DYNAMIC):
                    self.line(f"KEEP({array.name});")
        if self.kernel.is_2d:
            self.declare(self.rng.choice(IDS_Y), "int")
        self.declare(self.rng.choice(IDS))
        self.statement()
        if self.chance(0.25):
            if not any("return" in line for line in self.kernel.body):
                self.line("__syncthreads();")
            self.statement()
        self.line("Sink = sum;")

    def statement(self) -> None:
        """Ends in an access. Kernels stay small, since one bad access hides the others' bounds."""
        for _ in range(self.rng.choice((0, 0, 1, 1, 2) if self.depth < 2 else (0, 0, 0, 1))):
            self.rng.choice((self.define, self.define, self.merge, self.load, self.leave))()
        if self.chance((0.15, 0.55, 0.75, 1)[min(self.depth, 3)]):
            self.access()
            if self.chance(0.15):
                self.access()
            return
        forms = (self.branch, self.counted_loop, self.carried_loop, self.pointer_loop, self.switch)
        self.rng.choices(forms, (14, 12, 7, 3, 1))[0]()

    def define(self) -> None:
        self.declare(self.make.value(self.rng.randint(1, 2)))

    def merge(self) -> None:
        variable = self.declare(self.make.index())
        with self.block(f"if ({self.make.condition()})"):
            self.line(f"{variable} = {self.make.index()};")

    def load(self) -> None:
        for array in self.kernel.arrays:
            if array.is_input:
                value = self.declare(f"{array.name}[{self.make.index()}]", array.element)
                if self.kernel.is_lifted:
                    self.line(f"sum += {value};")

    def leave(self) -> None:
        leaving = "{ Sink = sum; return; }" if self.kernel.is_lifted else "return;"
        self.line(f"if ({self.condition()}) {leaving}")

    def condition(self) -> str:
        condition = self.make.condition()
        if self.chance(0.85):
            return condition
        flag = self.fresh("ok", "bool")
        self.line(f"bool {flag} = {condition};")
        if self.chance(0.3):
            self.line(f"if ({self.make.comparison()}) {flag} = {self.rng.choice((0, 1))};")
        return self.rng.choice((f"{flag}", f"{flag}", f"!{flag}"))

    def branch(self) -> None:
        with self.block(f"if ({self.condition()})"):
            self.statement()
        if self.chance(0.25):
            with self.block("else"):
                self.statement()

    def switch(self) -> None:
        with self.block(f"switch ({self.make.variable()})"):
            for label in (f"case {self.rng.randint(0, 1)}: case 2:", "case 3:", "default:"):
                with self.block(label):
                    self.access()
                    if self.chance(0.7):
                        self.line("break;")

    def loop_body(self) -> None:
        jump = self.rng.choice(("break", "continue"))
        where = self.rng.randrange(8)
        if where == 0:
            self.line(f"if ({self.condition()}) {jump};")
        self.statement()
        if where == 1:
            self.line(f"if ({self.condition()}) {jump};")

    def counted_loop(self) -> None:
        make, i = self.make, self.fresh("i")
        first = make.constant() if self.chance(0.6) else make.variable()
        last = make.bound() if self.chance(0.75) else make.variable()
        step = self.rng.choice(("1", "1", "1", "2", "3", "blockDim.x", str(make.uniform())))
        below = self.rng.choice(("<", "<", "<", "<="))
        above = self.rng.choice((">", ">="))
        match self.rng.randrange(10):
            case 0:
                head = f"{GLOBAL_X}; {i} {below} {last}; {i} += gridDim.x * blockDim.x"
            case 1 | 2:
                head = f"{last}; {i} {above} {first}; {i} -= {step}"
            case 3:
                head = self.rng.choice((f"{last}; {i}-- > 0;", f"0; {i} != {last}; ++{i}"))
            case 4:
                self.line(f"{i.type} {i} = {first};")
                tail = f"}} while (({i} += STEP({step})) {below} {last});"
                with self.block("do", i, tail=tail):
                    self.loop_body()
                make.variables.append(i)
                self.maybe_access()
                return
            case 5:
                head = f"0; {i} + {step} {below} {last}; {i} += {step}"
            case _:
                head = f"{first}; {i} {below} {last}; {i} += {step}"
        with self.block(f"for ({i.type} {i} = {head})", i):
            self.loop_body()

    def carried_loop(self) -> None:
        """A loop whose variable has no constant step, or is not the one that ends it."""
        make, i = self.make, self.fresh("i")
        match self.rng.randrange(5):
            case 0:
                halve = self.rng.choice(("/= 2", ">>= 1"))
                head = f"{make.bound()}; {i} {self.rng.choice(('>', '!='))} 0; {i} {halve}"
            case 1:
                double = self.rng.choice(("*= 2", "<<= 1", "*= 3"))
                head = f"1; {i} {self.rng.choice(('<', '<='))} {make.bound()}; {i} {double}"
            case _:
                carried = self.declare(make.leaf())
                with self.block(f"for (int {i} = 0; {i} < {make.bound()}; ++{i})"):
                    self.loop_body()
                    make.variables += [Value(i.text), carried]
                    guard = f"if ({make.comparison()}) " if self.chance(0.3) else ""
                    update = make.affine(carried) if self.chance(0.6) else make.value(2)
                    self.line(f"{guard}{carried} = {update};")
                self.maybe_access()
                return
        with self.block(f"for ({i.type} {i} = {head})", i):
            self.loop_body()

    def pointer_loop(self) -> None:
        array, make = self.rng.choice(self.targets), self.make
        if array.columns:
            self.access()
            return
        q, i = self.fresh("q").text, self.fresh("i", "int")
        # Only in a buffer, and near it, does the order of pointers not depend on its address.
        if array.space is Space.BUFFER and self.chance(0.4):
            first, last = (cast("unsigned char", x) for x in (make.variable(), make.bound()))
            head = f"auto {q} = {array.name} + {first}; {q} < {array.name} + {last}"
            with self.block(f"for ({head}; {q} += {self.rng.randint(1, 3)})"):
                self.use(array, f"{q}[{self.rng.randint(-1, 1)}]")
            return
        start = self.part(array) if self.has_part(0.25) else array.name
        self.line(f"auto {q} = {start} + {make.index()};")
        step = f"{q} {self.rng.choice(('+=', '+=', '-='))} {make.operand(make.leaf())}"
        with self.block(f"for (int {i} = 0; {i} < {make.bound()}; ++{i}, {step})", i):
            self.use(array, f"{q}[{make.index() if self.chance(0.3) else 0}]")

    def maybe_access(self) -> None:
        if self.chance(0.3):
            self.access()

    def subscript(self, array: Array) -> Value:
        index = self.make.index()
        # Otherwise few accesses to an array of fixed size would be right for every launch.
        if array.is_fixed and self.chance(0.4):
            symbol, limit = self.rng.choice((("&", 3), ("&", 7), ("&", 31), ("%", 5), ("%", 8)))
            return binary(cast("unsigned", index) if self.chance(0.6) else index, symbol, limit)
        return index

    def has_part(self, chance: float) -> bool:
        return not self.kernel.is_lifted and self.chance(chance)

    def part(self, array: Array, whole: str = "") -> str:
        """A pointer to an array in a struct, or to a declared part of the whole."""
        make, name = self.make, self.fresh("p").text
        if not whole and self.chance(0.5):
            self.line(f"auto {name} = MEMBER({array.name}, {self.subscript(array)}) + 0;")
        else:
            count = cast("unsigned char", make.bound())
            self.line(f"auto {name} = PART({whole or array.name} + {make.leaf()}, {count});")
        return name

    def in_row(self, array: Array) -> str:
        """clang would fold two constant subscripts, and a row that is 0 is the whole array."""
        row = self.rng.choice(("0", "1", *[f"unfolded({self.subscript(array)})"] * 4))
        first = f"FIRST_ROW({array.name})" if row == "0" else f"{array.name}[{row}]"
        return f"{first}[unfolded({self.subscript(array)})]"

    def via_table(self, array: Array, other: Array) -> str:
        even, odd = (f"{a.name} + {self.make.leaf()}" for a in (array, other))
        return f"viaTable({even}, {odd}, {self.make.variable()})"

    def disguised(self, array: Array) -> str:
        """A pointer that has been through a table or an integer."""
        if fits_table(array) and self.chance(0.6):
            return self.via_table(array, array)
        return f"viaInteger({array.name} + 0, {self.make.comparison()}, {self.make.leaf()})"

    def chosen(self, twins: list[Array]) -> str:
        """A pointer into one of two arrays, by one choice or by several."""
        first, second = (f"{a.name} + {self.make.leaf()}" for a in self.rng.sample(twins, 2))
        other = self.chosen(twins) if self.chance(0.25) else second
        return f"{self.make.comparison()} ? {first} : {other}"

    def access(self) -> None:
        array = self.rng.choice(self.targets)
        index, name = self.subscript(array), array.name
        twins = [a for a in self.targets if a.element == array.element and not a.columns]
        if array.columns:
            self.use(array, self.in_row(array))
        elif sum(map(fits_table, twins)) > 1 and self.chance(0.6):
            # Few kernels have two such arrays, and only their tables need tags.
            other = next(twin for twin in twins if twin is not array)
            self.use(array, f"{self.via_table(array, other)}[{index}]")
        elif self.has_part(0.15):
            part = self.part(array)
            if self.chance(0.2):
                part = self.part(array, part)
            self.use(array, f"{part}[{index}]")
        elif self.chance(0.1):
            self.use(array, f"{self.disguised(array)}[{index}]")
        elif self.chance(0.08):
            lanes = self.rng.choice((2, 4))
            array.alignment = max(array.alignment, 4 * lanes)
            vector, place = self.fresh("w"), f"VIEW(uint{lanes}, {name})[{index}]"
            if array.space is Space.CONSTANT or self.chance(0.5):
                self.line(f"uint{lanes} {vector} = {place};")
                self.line(f"sum += {' + '.join(f'{vector}.{lane}' for lane in 'xyzw'[:lanes])};")
            else:
                self.line(f"{place} = uint{lanes}{{{', '.join(['sum'] * lanes)}}};")
        elif len(twins) > 1 and self.chance(0.3):
            self.line(f"sum += ({self.chosen(twins)})[{index}];")
        elif self.chance(0.06):
            optional = self.fresh("p").text
            choice = f"{self.make.comparison()} ? {name} + {self.make.leaf()} : NONE({name})"
            self.line(f"auto {optional} = {choice};")
            self.line(f"if (IS_GIVEN({optional})) sum += {optional}[{index}];")
        elif self.chance(0.1):
            self.use(array, f"({name} + {self.make.leaf()})[{index}]")
        else:
            self.use(array, f"{name}[{index}]")

    def use(self, array: Array, place: str) -> None:
        forms = [f"sum += {place};"]
        if array.space is not Space.CONSTANT:
            forms += [*forms, f"{place} = sum;", f"{place} = 1;", f"{place} += 1;"]
            if array.space is not Space.LOCAL and array.element == "unsigned":
                forms.append(f"atomicAdd(&{place}, 1u);")
        self.line(self.rng.choice(forms))


def random_kernel(rng: Random, number: int, is_lifted: bool = False) -> Kernel:
    kernel = Kernel(number, is_2d=rng.random() < 0.25, is_lifted=is_lifted)
    kernel.most_threads = rng.choice((0, 0, 0, 0, 4, 32, 48))
    kernel.scalars = {name: rng.choice(TYPES) for name in "nmk"[: rng.randint(1, 3)]}
    for stem in "ab"[: rng.randint(1, 2)]:
        # All dynamic arrays would be the same memory.
        spaces = [space for space in SPACES if space is not Space.DYNAMIC or stem == "a"]
        if is_lifted:
            spaces.remove(Space.LOCAL)
        space = rng.choices(spaces, [SPACES[space] for space in spaces])[0]
        array = Array(stem if space is Space.BUFFER else f"{stem}{number}", space, "")
        array.element = rng.choice(ELEMENTS)
        if array.is_fixed and not is_lifted and rng.random() < 0.3:
            array.columns = rng.choice((4, 5, 8))
        kernel.arrays.append(array)
    if rng.random() < 0.35:
        element = rng.choice(("int", "int", "unsigned", "unsigned char"))
        kernel.arrays.append(Array("in", Space.BUFFER, element, is_input=True))
    Writer(rng, kernel).write()
    return kernel
