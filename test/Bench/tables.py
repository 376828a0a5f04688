"""Prints a run as text."""

import statistics
import sys
from collections.abc import Sequence

from results import (
    DATA_DEPENDENT,
    DEVICE_SANITIZER,
    GPUBOUNDS,
    NVCC,
    PLAIN,
    PROOFS_OFF,
    PROVED,
    SANITIZER,
    Record,
    Row,
    ratios_of,
)
from targets import Target

COMPARED = (GPUBOUNDS, PROOFS_OFF, NVCC, DEVICE_SANITIZER, SANITIZER)
# For each kind: its title, the size of its unit, and whether its cost is a ratio.
LAYOUTS = {
    "kernel": ("GPU time, us", 1, True),
    "launch": ("host time, us", 1, False),
    "loop": ("time of a step, us", 1, True),
    "process": ("time of a process, ms", 1000, False),
    "memory": ("GPU memory, KiB", 1024, False),
}


def cell(value: float | None, pattern: str, unit: float = 1) -> str:
    return "-" if value is None else pattern.format(value / unit)


def print_table(header: Sequence[str], body: Sequence[Sequence[str]]) -> None:
    """The first and last columns are words. Columns with nothing in them are left out."""
    if not body:
        return
    first, *middle, last = zip(header, *body, strict=True)
    middle = [column for column in middle if not set(column[1:]) <= {"-", ""}]
    widths = [max(map(len, column)) for column in (first, *middle)]
    print()
    for name, *numbers, words in zip(first, *middle, last, strict=True):
        cells = [name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), words]
        print("  ".join(cells).rstrip())


def mean_cell(ratios: dict[str, float], count: int) -> str:
    """A mean over fewer benchmarks could not be compared with its neighbours."""
    return f"{statistics.geometric_mean(ratios.values()):.3f}x" if len(ratios) == count else "-"


def row_cells(row: Row) -> list[str]:
    _, unit, is_ratio = LAYOUTS[row.kind]
    cells = [row.name]
    for each in (PLAIN, GPUBOUNDS):
        cells += [cell(row.typical(each), "{:.2f}", unit), cell(row.spread(each), "{:.1%}")]
    for each in COMPARED:
        added = cell(row.added(each), "{:+.2f}", unit)
        cells.append(cell(row.ratio(each), "{:.3f}x") if is_ratio else added)
    return [*cells, "+".join(row.variants.get(GPUBOUNDS, ["-"]))]


def print_measurements(record: Record) -> None:
    if record.rows:
        print(f"{record.device or 'the GPU'}: spread is (max - min) / median over processes")
    for kind, (title, _, is_ratio) in LAYOUTS.items():
        body = [row_cells(row) for row in record.rows.values() if row.kind == kind]
        for category in (PROVED, DATA_DEPENDENT) if kind == "kernel" else ():
            if rows := record.kernels(category):
                means = [mean_cell(ratios_of(rows, each), len(rows)) for each in COMPARED]
                body.append([category, *[""] * 4, *means, f"geometric mean of {len(rows)}"])
        header = [title, PLAIN, "spread", GPUBOUNDS, "spread", "ratio" if is_ratio else "added"]
        print_table([*header, *COMPARED[1:], "variant"], body)


def print_compile_times(record: Record) -> None:
    ratios = [record.compile_ratios(each) for each in (GPUBOUNDS, PROOFS_OFF)]
    body = []
    for name, seconds in sorted(record.compile_seconds.items()):
        times = [cell(seconds.get(each), "{:.2f}") for each in (PLAIN, GPUBOUNDS)]
        body.append([name, *times, *(cell(each.get(name), "{:.2f}x") for each in ratios), ""])
    print_table(["compile time, CPU s", PLAIN, GPUBOUNDS, "ratio", PROOFS_OFF, ""], body)


def print_targets(targets: Sequence[Target]) -> None:
    body = []
    for target in targets:
        is_ratio = target.unit == "x"
        limit = f"{target.limit:.2f}x" if is_ratio else f"+{target.limit:g} {target.unit}"
        figure = cell(target.figure, "{:.3f}x" if is_ratio else "{:+.2f} " + target.unit)
        body.append([target.measure, limit, figure, target.verdict, target.detail])
    print_table(["target", "at most", "measured", "verdict", ""], body)


def print_failures(record: Record) -> None:
    names: dict[tuple[str, str], list[str]] = {}
    for failure in record.failures:
        names.setdefault((failure.configuration, failure.message), []).append(failure.name)
    sys.stdout.flush()
    for (configuration, message), failed in names.items():
        print(f"\nerror: {', '.join(failed)} ({configuration}): {message}", file=sys.stderr)
