"""Sets the measured figures against the project's targets."""

import statistics
from collections.abc import Collection
from dataclasses import dataclass

from cases import STARTUP, family_of, kind_of
from results import DATA_DEPENDENT, GPUBOUNDS, PROVED, Record, Row, ratios_of

# How many microseconds or bytes each is.
UNITS = {"us": 1, "ms": 1000, "KiB": 1 << 10, "MiB": 1 << 20}


@dataclass(frozen=True)
class Target:
    """The unit is "x" for a ratio, mostly to plain clang. Any other is of what gpubounds adds."""

    measure: str
    unit: str
    limit: float
    figure: float | None
    detail: str = ""
    # A benchmark that is missing could change the verdict.
    is_open: bool = False

    @property
    def verdict(self) -> str:
        if self.figure is None:
            return "not measured"
        if self.is_open:
            return "incomplete"
        return "met" if self.figure <= self.limit else "missed"


def worst(measure: str, limit: float, ratios: dict[str, float], is_partial: bool) -> Target:
    if not ratios:
        return Target(measure, "x", limit, None)
    name = max(ratios, key=ratios.__getitem__)
    is_open = is_partial and ratios[name] <= limit
    return Target(measure, "x", limit, ratios[name], f"{name}, worst of {len(ratios)}", is_open)


def mean(measure: str, limit: float, ratios: dict[str, float], is_partial: bool) -> Target:
    if not ratios:
        return Target(measure, "x", limit, None)
    figure = statistics.geometric_mean(ratios.values())
    return Target(measure, "x", limit, figure, f"of {len(ratios)}", is_partial)


def growth(record: Record) -> Target:
    few, many = (
        record.rows.get(name, Row(name)).typical(GPUBOUNDS)
        for name in ("rounds-1000", "rounds-10000")
    )
    # The figures are for one round.
    figure = 10 * many / few if few and many else None
    return Target("10,000 rounds of allocating and launching", "x", 12, figure, "against 1,000")


def summarise(record: Record, suite: Collection[str]) -> list[Target]:
    """The suite names every benchmark, including any that the run left out."""

    def single(measure: str, unit: str, limit: float, name: str) -> Target:
        row = record.rows.get(name, Row(name))
        figure = row.ratio() if unit == "x" else row.added()
        return Target(measure, unit, limit, figure and figure / UNITS.get(unit, 1), name)

    proved = ratios_of(record.kernels(PROVED))
    checked = ratios_of(record.kernels(DATA_DEPENDENT))
    kernels = proved | checked
    lacks_kernel = any(kind_of(name) == "kernel" and name not in kernels for name in suite)
    # A kernel that happens to gain must not hide another's cost.
    family = [name for name in suite if family_of(name) == "irregular"]
    irregular = {name: max(1, kernels[name]) for name in family if name in kernels}
    files = record.compile_ratios()
    lacks_file = any(name not in files for name in suite)
    return [
        worst("fully proved kernels, each", 1.01, proved, lacks_kernel),
        mean("data-dependent kernels, geometric mean", 1.10, checked, lacks_kernel),
        mean(
            "irregular kernels, geometric mean, with no ratio counted below 1",
            1.06,
            irregular,
            len(irregular) < len(family),
        ),
        worst("any kernel", 1.20, kernels, lacks_kernel),
        single("a kernel that loads its pointers", "x", 1.10, "pointer-batch"),
        single("a launch, fully proved", "us", 0.3, "launch-proved"),
        single("a launch, with loaded indices", "us", 0.3, "launch-indexed"),
        single("a launch, with loaded pointers", "us", 0.6, "launch-loaded"),
        *(
            single("a launch, 100,000 allocations live", "us", 0.3, name)
            for name in suite
            if family_of(name) == "crowded"
        ),
        growth(record),
        single("two calls of the region API", "us", 0.4, "region-calls"),
        single("a graph replay", "x", 1.02, "loop-graph"),
        single("start-up", "ms", 20, STARTUP),
        single("GPU memory, fixed", "MiB", 8, "memory-fixed"),
        single("GPU memory, for each allocation", "KiB", 1, "memory-per-allocation"),
        mean("compile time, geometric mean", 1.3, files, lacks_file),
        worst("compile time, any file", 2.5, files, lacks_file),
    ]
