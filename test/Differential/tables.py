"""Steps that reach arrays both by name and through a table of their addresses.

So a copy in which the two lead to different memory computes something else.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from draft import BARRIER, INLINING, Draft, Lines, Scope, absorb, braced
from storage import LOCAL_LENGTH, Storage, random_storage


@dataclass(frozen=True)
class Shape:
    type: str
    # The path from the table to an entry, given the entry's number.
    path: Callable[[str], str]
    initialiser: Callable[[list[str]], str]
    is_struct: bool = False
    has_index: bool = True


@dataclass(frozen=True)
class Table:
    name: str
    shape: Shape
    storage: Storage
    is_in_shared: bool = False
    # ptxas refuses a constant that holds shared addresses, so plain clang builds such a table
    # only if the optimiser removes it. That takes constant indices, and no call that stays.
    must_fold: bool = False

    @property
    def count(self) -> int:
        return len(self.storage.rows)

    @property
    def barrier(self) -> Lines:
        return [] if self.storage.is_local else [BARRIER]

    def entry(self, number: int | str) -> str:
        return self.name + self.shape.path(str(number))

    def chosen(self, which: str) -> str:
        if self.shape.has_index and not self.must_fold:
            return self.entry(which)
        # The plus makes this a choice among entries, not among their addresses.
        return by_bits(which, [f"+{self.entry(row)}" for row in range(self.count)])


def by_bits(which: str, choices: list[str]) -> str:
    """A chain of == would become a switch, and that a constant table, which ptxas may refuse."""
    if len(choices) == 1:
        return choices[0]
    bit = 2 if len(choices) > 2 else 1
    return f"({which} & {bit} ? {by_bits(which, choices[bit:])} : {by_bits(which, choices[:bit])})"


def listed(items: list[str]) -> str:
    return "{" + ", ".join(items) + "}"


def random_shape(draft: Draft, element: str, count: int) -> Shape:
    kinds = ["array", "array", "array in a struct", "array of structs", "members", "nested structs"]
    kind = draft.feature("table shape", *kinds, *["array of arrays"] * 3 * (count == 4))
    name = draft.name("Table")
    if kind == "array":
        definition = f"using {name} = {element} *[{count}];"
        shape = Shape(name, "[{}]".format, listed)
    elif kind == "array of arrays":
        definition = f"using {name} = {element} *[2][2];"
        shape = Shape(
            name, "[{0} / 2][{0} % 2]".format, lambda r: listed([listed(r[:2]), listed(r[2:])])
        )
    elif kind == "array of structs":
        definition = f"struct {name}Entry {{ int Tag; {element} *At; }};"
        definition += f" using {name} = {name}Entry[{count}];"
        shape = Shape(name, "[{}].At".format, lambda r: listed([f"{{7, {row}}}" for row in r]))
    elif kind == "array in a struct":
        definition = f"struct {name} {{ int Tag; {element} *At[{count}]; }};"
        shape = Shape(name, ".At[{}]".format, lambda r: f"{{7, {listed(r)}}}", is_struct=True)
    elif kind == "nested structs":
        definition = f"struct {name} {{ struct {{ {element} *At; }} Views[{count}]; char Tag; }};"
        shape = Shape(
            name,
            ".Views[{}].At".format,
            lambda r: f"{{{listed([listed([row]) for row in r])}, 7}}",
            is_struct=True,
        )
    else:
        members = ", ".join(f"*At{row}" for row in range(count))
        definition = f"struct {name} {{ {element} {members}; }};"
        shape = Shape(name, ".At{}".format, listed, is_struct=True, has_index=False)
    draft.declarations.append(definition)
    return shape


def define(draft: Draft, scope: Scope, table: Table) -> tuple[Table, Lines]:
    storage, shape, rows = table.storage, table.shape, table.storage.rows
    ways = ["initialiser"] * 4 + ["assignments"] + ["loop"] * shape.has_index
    if draft.has_shared_room(scope) and not storage.is_local:
        ways.append("kept in shared memory")
    way = draft.feature("table filled by", *ways)
    declaration = f"{shape.type} {table.name}"
    if way == "initialiser":
        if storage.has_shared_addresses and draft.rng.random() < 0.8 and draft.optimised:
            draft.features.add("constant table of shared addresses")
            table = replace(table, must_fold=True)
        elif storage.has_shared_addresses:
            rows = [f"atRunTime({row})" for row in rows]
        return table, [f"{declaration} = {shape.initialiser(rows)};"]
    if way == "loop":
        row = by_bits("I", rows)
        loop = f"for (unsigned I = 0; I < {len(rows)} + P.Zero; ++I)"
        return table, [f"{declaration};", *braced(loop, [f"{table.entry('I')} = {row};"])]
    stores = [f"{table.entry(at)} = {row};" for at, row in enumerate(rows)]
    if way == "assignments":
        return table, [f"{declaration};", *stores]
    draft.shared_bytes += 16 * len(rows)
    lines = [f"__shared__ {declaration};", *braced("if (T == 0)", stores), BARRIER]
    return replace(table, is_in_shared=True), lines


def own_cell(draft: Draft, storage: Storage) -> str:
    if storage.is_local:
        return draft.below(LOCAL_LENGTH)
    return "G" if storage.spans_grid else "T"


def other_cell(draft: Draft, storage: Storage) -> str:
    if storage.is_local:
        return draft.below(LOCAL_LENGTH)
    return f"Base + {draft.other_thread()}" if storage.spans_grid else draft.other_thread()


def fill_by_name(draft: Draft, storage: Storage) -> Lines:
    # Small enough for every sum to be exact in a float.
    cell = "I" if storage.is_local else own_cell(draft, storage)
    rows = enumerate(storage.rows)
    stores = [f"({row})[{cell}] = mix(H >> {at}, {cell}) % 1021;" for at, row in rows]
    if storage.is_local:
        return braced(f"for (unsigned I = 0; I < {LOCAL_LENGTH}; ++I)", stores)
    return stores


def read_by_name(draft: Draft, storage: Storage) -> Lines:
    if storage.is_local:
        reads = [absorb(f"({row})[I]") for row in storage.rows]
        return braced(f"for (unsigned I = 0; I < {LOCAL_LENGTH}; ++I)", reads)
    return [absorb(f"({row})[{other_cell(draft, storage)}]") for row in storage.rows]


def counted_loop(draft: Draft, table: Table, rounds: int, body: Lines) -> Lines:
    pragma = "#pragma unroll" + ("" if table.must_fold else draft.pick("", " 1"))
    return [pragma, *braced(f"for (int I = 0; I < {rounds}; ++I)", body)]


def update_one(draft: Draft, table: Table) -> Lines:
    cell = other_cell(draft, table.storage)
    update = f"{table.chosen('Which')}[{cell}] += H % 61;"
    return braced("", [f"unsigned Which = {draft.below(table.count)};", update])


def read_each(draft: Draft, table: Table) -> Lines:
    cell = other_cell(draft, table.storage)
    return [absorb(f"{table.entry(row)}[{cell}]") for row in range(table.count)]


def read_in_loop(draft: Draft, table: Table) -> Lines:
    read = absorb(f"{table.entry('I')}[{other_cell(draft, table.storage)}]")
    return counted_loop(draft, table, table.count, [read])


def take_turns(draft: Draft, table: Table) -> Lines:
    """Double buffering by the round's number."""
    own, other = own_cell(draft, table.storage), other_cell(draft, table.storage)
    update = f"{table.entry('To')}[{own}] += {table.entry('From')}[{other}];"
    turn = f"int From = I % {table.count}, To = (I + 1) % {table.count};"
    return counted_loop(draft, table, draft.rng.randint(2, 4), [turn, update, *table.barrier])


def swap_rounds(draft: Draft, table: Table) -> Lines:
    """Double buffering."""
    source, target = map(table.entry, draft.rng.sample(range(table.count), 2))
    own, other = own_cell(draft, table.storage), other_cell(draft, table.storage)
    swap = [f"auto *Old = {source};", f"{source} = {target};", f"{target} = Old;"]
    if table.is_in_shared:
        swap = [*braced("if (T == 0)", swap), BARRIER]
    body = [f"{target}[{own}] += {source}[{other}];", *table.barrier, *swap]
    rounds = draft.pick("P.Rounds", "3")
    return braced(f"for (unsigned Round = 0; Round < {rounds}; ++Round)", body)


def pass_table(draft: Draft, table: Table) -> Lines:
    name = draft.name("update")
    inlining = "__forceinline__ " if table.must_fold else draft.pick(*INLINING)
    passing = draft.pick("&", "") if table.shape.is_struct else "&"
    parameters = f"const {table.shape.type} {passing}{table.name}, unsigned Which, unsigned At"
    body = [f"return {table.chosen('Which')}[At] += 5;"]
    draft.declarations += braced(f"__device__ {inlining}unsigned {name}({parameters})", body)
    which, cell = draft.below(table.count), other_cell(draft, table.storage)
    return [absorb(f"{name}({table.name}, {which}, {cell})")]


def pass_entries(draft: Draft, table: Table) -> Lines:
    name, element = draft.name("add"), table.storage.element
    parameters = f"{element} *To, const {element} *From, unsigned At, unsigned Other"
    head = f"__device__ {draft.pick(*INLINING)}void {name}({parameters})"
    draft.declarations += braced(head, ["To[At] += From[Other];"])
    target, source = map(table.entry, draft.rng.sample(range(table.count), 2))
    own, other = own_cell(draft, table.storage), other_cell(draft, table.storage)
    return [f"{name}({target}, {source}, {own}, {other});"]


Use = Callable[[Draft, Table], Lines]
FIXED: dict[str, Use] = {"each": read_each, "swapped": swap_rounds, "entries passed": pass_entries}
CHOOSING: dict[str, Use] = {"one chosen": update_one, "passed whole": pass_table}
COUNTING: dict[str, Use] = {"each in a loop": read_in_loop, "taking turns": take_turns}


def possible_uses(draft: Draft, table: Table) -> dict[str, Use]:
    if not table.shape.has_index:
        return FIXED | CHOOSING
    if not table.must_fold:
        return FIXED | CHOOSING | COUNTING
    # While a loop waits to be unrolled, LLVM turns a choice of entries into a variable index.
    return draft.rng.choice((FIXED | CHOOSING, FIXED | COUNTING, COUNTING))


def table_step(draft: Draft, scope: Scope) -> Lines:
    count = draft.rng.choice((2, 2, 3, 4))
    storage = random_storage(draft, scope, count)
    shape = random_shape(draft, storage.element, count)
    table, definition = define(draft, scope, Table(draft.name("Tab"), shape, storage))
    lines = [*storage.declarations, *definition, *fill_by_name(draft, storage), *table.barrier]
    uses = possible_uses(draft, table)
    for _ in range(draft.rng.randint(1, 3)):
        lines += [*uses[draft.feature("table use", *uses)](draft, table), *table.barrier]
    return [*lines, *read_by_name(draft, storage), *table.barrier]


def given_table_step(draft: Draft, scope: Scope) -> Lines:
    """The host or the loader filled this table."""
    table = draft.feature("table given in", "Rows", "P.Work", "__device__", "__constant__")
    if not table.startswith("__"):
        return [absorb(f"{table}[{draft.below(2)}][G] += H")]
    cells, name = draft.name("Cells"), draft.name("Tab")
    draft.declarations += [
        f"__device__ unsigned {cells}_0[Total], {cells}_1[Total + 1];",
        f"{table} unsigned *{name}[2] = {{{cells}_0, {cells}_1 + 1}};",
    ]
    return [
        f"{cells}_0[G] = H, {cells}_1[G + 1] = ~H;",
        f"{name}[{draft.below(2)}][G] += T;",
        absorb(f"{cells}_0[G] - {cells}_1[G + 1]"),
    ]
