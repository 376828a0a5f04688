"""What a run has measured, and what has failed."""

import statistics
from dataclasses import dataclass, field

from cases import kind_of

PLAIN = "plain"
GPUBOUNDS = "gpubounds"
PROOFS_OFF = "proofs off"
SANITIZER = "compute-sanitizer"
NVCC = "nvcc"
DEVICE_SANITIZER = "device-sanitize"
# nvcc may round otherwise than clang, so the outputs of these are not compared.
BUILT_BY_NVCC = (NVCC, DEVICE_SANITIZER)

PROVED = "fully proved"
DATA_DEPENDENT = "data-dependent"


@dataclass
class Row:
    """One benchmark. Its figures are microseconds or bytes, by configuration and process."""

    name: str
    figures: dict[str, list[float]] = field(default_factory=dict)
    variants: dict[str, list[str]] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return kind_of(self.name)

    @property
    def category(self) -> str | None:
        """One launch that keeps a check makes the whole benchmark data-dependent."""
        if self.kind != "kernel" or self.ratio() is None or GPUBOUNDS not in self.variants:
            return None
        return PROVED if self.variants[GPUBOUNDS] == ["original"] else DATA_DEPENDENT

    def typical(self, configuration: str) -> float | None:
        """On a shared host, a whole process may run a third slower than the next."""
        if not (figures := self.figures.get(configuration)):
            return None
        return statistics.median(figures) if self.kind in ("kernel", "memory") else min(figures)

    def spread(self, configuration: str) -> float | None:
        figures = self.figures.get(configuration, [])
        if len(figures) < 2 or not (middle := statistics.median(figures)):
            return None
        return (max(figures) - min(figures)) / middle

    def ratio(self, configuration: str = GPUBOUNDS) -> float | None:
        plain, other = self.typical(PLAIN), self.typical(configuration)
        return other / plain if plain and other else None

    def added(self, configuration: str = GPUBOUNDS) -> float | None:
        plain, other = self.typical(PLAIN), self.typical(configuration)
        return None if plain is None or other is None else other - plain


@dataclass(frozen=True)
class Failure:
    name: str
    configuration: str
    message: str


@dataclass
class Record:
    """A whole run."""

    device: str = ""
    rows: dict[str, Row] = field(default_factory=dict)
    # CPU seconds, by benchmark and configuration.
    compile_seconds: dict[str, dict[str, float]] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def row(self, name: str) -> Row:
        return self.rows.setdefault(name, Row(name))

    def fail(self, name: str, configuration: str, message: str) -> None:
        """The figures of a program that went wrong mean nothing, also its earlier ones."""
        self.failures.append(Failure(name, configuration, message))
        if name in self.rows:
            self.rows[name].figures.pop(configuration, None)

    def has_failed(self, name: str, configuration: str) -> bool:
        """Without the plain build, there is nothing to compare the others with."""
        return any(
            failure.name == name and failure.configuration in (configuration, PLAIN)
            for failure in self.failures
        )

    def kernels(self, category: str) -> list[Row]:
        return [row for row in self.rows.values() if row.category == category]

    def compile_ratios(self, configuration: str = GPUBOUNDS) -> dict[str, float]:
        return {
            name: seconds[configuration] / seconds[PLAIN]
            for name, seconds in self.compile_seconds.items()
            if seconds.get(PLAIN) and configuration in seconds
        }


def ratios_of(rows: list[Row], configuration: str = GPUBOUNDS) -> dict[str, float]:
    return {row.name: ratio for row in rows if (ratio := row.ratio(configuration))}
