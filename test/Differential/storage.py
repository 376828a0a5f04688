"""The arrays that a table points to."""

from dataclasses import dataclass, field

from draft import SIZES, Draft, Lines, Scope

LOCAL_LENGTH = 5
MOST_OFFSET = 3


@dataclass
class Storage:
    kind: str
    element: str
    # Addresses of runs that do not overlap: a cell for each thread, or LOCAL_LENGTH if local.
    rows: list[str] = field(default_factory=list)
    declarations: Lines = field(default_factory=list)

    @property
    def is_local(self) -> bool:
        return self.kind == "local"

    @property
    def has_shared_addresses(self) -> bool:
        return self.kind in ("shared", "dynamic shared", "shared and global")

    @property
    def spans_grid(self) -> bool:
        return self.kind in ("global", "__device__")


def shifted(draft: Draft, array: str, offset: int) -> str:
    return draft.pick(f"{array} + {offset}", f"&{array}[{offset}]") if offset else array


def add_arrays(draft: Draft, storage: Storage, count: int, space: str, length: str) -> None:
    offsets = [draft.rng.choice((0, draft.rng.randint(1, MOST_OFFSET))) for _ in range(count)]
    layout = draft.feature("arrays", "apart", "apart", "rows of one", "members of a struct")
    name, element = draft.name("Cells"), storage.element
    if layout == "rows of one":
        arrays = [f"{name}[{row}]" for row in range(count)]
        declaration = f"{element} {name}[{count}][{length} + {max(offsets)}];"
    else:
        arrays = [f"{name}_{row}" for row in range(count)]
        extents = (f"{a}[{length} + {offset}]" for a, offset in zip(arrays, offsets, strict=True))
        declaration = f"{element} {', '.join(extents)};"
    if layout == "members of a struct":
        draft.declarations.append(f"struct {name}Type {{ {declaration} }};")
        arrays, declaration = [f"{name}.{array}" for array in arrays], f"{name}Type {name};"
    outside = space == "__device__ " or (space == "__shared__ " and draft.rng.random() < 0.25)
    (draft.declarations if outside else storage.declarations).append(space + declaration)
    storage.rows += [shifted(draft, *pair) for pair in zip(arrays, offsets, strict=True)]


def add_shared(draft: Draft, storage: Storage, count: int) -> None:
    draft.shared_bytes += count * (draft.threads + MOST_OFFSET) * SIZES[storage.element]
    add_arrays(draft, storage, count, "__shared__ ", "Threads")


def add_dynamic(draft: Draft, storage: Storage, count: int) -> None:
    name = "Dynamic" + storage.element.title().replace(" ", "")
    draft.declare_once(f"extern __shared__ __align__(16) {storage.element} {name}[];")
    end = 0
    for _ in range(count):
        start = end + draft.rng.randint(0, MOST_OFFSET)
        storage.rows.append(shifted(draft, name, start))
        end = start + draft.threads
    draft.dynamic_bytes = max(draft.dynamic_bytes, end * SIZES[storage.element])


def global_rows(draft: Draft, count: int) -> list[str]:
    return draft.rng.sample(["A", "B", "P.Work[0]", "P.Work[1]", "Rows[0]", "Rows[1]"], count)


def random_storage(draft: Draft, scope: Scope, count: int) -> Storage:
    kinds = ["local"] * 2
    if scope.converged:
        kinds += ["global", "global", "__device__", "dynamic shared", "dynamic shared"]
    if draft.has_shared_room(scope):
        kinds += ["shared"] * 6 + ["shared and global"]
    kind = draft.feature("table of", *kinds)
    storage = Storage(kind, "unsigned" if "global" in kind else draft.pick(*SIZES))
    if kind == "local":
        add_arrays(draft, storage, count, "", str(LOCAL_LENGTH))
    elif kind == "global":
        storage.rows = global_rows(draft, count)
    elif kind == "__device__":
        add_arrays(draft, storage, count, "__device__ ", "Total")
    elif kind == "dynamic shared":
        add_dynamic(draft, storage, count)
    elif kind == "shared":
        add_shared(draft, storage, count)
    else:
        add_shared(draft, storage, count - 1)
        storage.rows.insert(draft.rng.randrange(count), f"{global_rows(draft, 1)[0]} + Base")
    return storage
