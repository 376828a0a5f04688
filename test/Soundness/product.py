"""Builds and runs a batch with gpubounds, and reads what it says."""

import os
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from commands import HERE, attempt, output_of
from random_programs import Toolchain

# From the strongest claim to the weakest.
VERDICTS = ("proved", "proved-at-launch", "checked", "violated", "unchecked")
DIAGNOSTIC = re.compile(r"(.*?):(\d+):\d+: (remark|warning|note): (?:gpubounds: ([a-z-]+))?")
REPORT = re.compile(r"^==\d+== gpubounds: .*(?:\n  (?:.*batch\.cu:(\d+))?)?", re.MULTILINE)
TRACE = re.compile(r"^gpubounds-trace: (\w+)", re.MULTILINE)
RUN_SECONDS = 60


@dataclass
class Finding:
    """A compile-time warning."""

    line: int
    text: str
    noted_lines: set[int] = field(default_factory=set)


@dataclass
class Claims:
    verdicts: dict[int, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Observed:
    """One launch."""

    variant: str
    # Line 0 stands for a report that names no line of the batch.
    reported: frozenset[int]
    # "finished", "crashed" or "hung".
    ending: str
    output: str


def build(tools: Toolchain, source: Path, level: int, program: Path) -> Claims:
    claims = Claims()
    open_finding = None
    flags = ["-std=c++17", f"-I{HERE}", tools.plugin_flag, "-Rpass=gpubounds"]
    flags += ["-fno-caret-diagnostics", "-Wno-c++11-narrowing"]
    output = output_of(tools.command(source, level, program, *flags), 600)
    source.with_suffix(".log").write_text(output)
    for text in output.splitlines():
        if not (match := DIAGNOSTIC.match(text)):
            continue
        line, severity, word = int(match[2]) if match[1] == str(source) else 0, match[3], match[4]
        if severity == "note":
            if open_finding:
                open_finding.noted_lines.add(line)
            continue
        open_finding = None
        if severity == "warning" and word:
            claims.findings.append(open_finding := Finding(line, text))
        elif word in VERDICTS:
            # The compiler may split an access, and the fault may be in any part.
            claims.verdicts[line] = max(word, claims.verdicts.get(line, word), key=VERDICTS.index)
    return claims


def build_with_nvcc(tools: Toolchain, source: Path, program: Path) -> None:
    flags = ["-std=c++17", "-O3", "-lineinfo", "-w", f"-arch={tools.arch}", f"-I{HERE}"]
    output_of([tools.cuda / "bin/nvcc", *flags, source, "-o", program], 600)


def observe(command: list[str | Path], plan: str) -> list[Observed]:
    """Stops after a launch that ends the process."""
    # Half of the programs also go down the slow path for good accesses.
    stress = zlib.crc32(plan.encode()) % 2
    os.environ["GPUBOUNDS_OPTIONS"] = (
        f"trace=1:halt_on_error=0:solver_wait=1:cache_mb=0:stress={stress}"
    )
    done = attempt(command, RUN_SECONDS, plan)
    output, is_done, _ = done.output.partition("soundness: done\n")
    start, *parts = output.split("soundness: launch\n")
    endings = ["finished"] * len(parts)
    if not is_done and done.status is None and len(parts) > 1:
        # The solver may have used up the time on earlier launches. The last gets another try.
        del parts[-1], endings[-1]
    elif not is_done:
        parts = parts or [start]
        endings[-1:] = ["hung" if done.status is None else "crashed"]
    observed = []
    for part, ending in zip(parts, endings, strict=True):
        trace = TRACE.search(part)
        lines = frozenset(int(line or 0) for line in REPORT.findall(part))
        observed.append(Observed(trace[1] if trace else "", lines, ending, part))
    return observed
