"""Shows the judge what programs that go wrong in several ways would print."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "Support"))

from judge import problem
from programs import parse

RIGHT = "buffer Out 1 2 3 4\nbuffer A 5 6\n"


def launch(variant: str = "", printed: str = RIGHT) -> str:
    trace = f"gpubounds-trace: {variant} space0::kernel0()\n" if variant else ""
    return f"launch kernel0\n{trace}{printed}"


def verdict(checked: str, plain: str = launch() * 2, ending: str | None = None) -> str:
    originals = parse(plain, None, "kernel0")["kernel0"]
    found = problem(originals, parse(checked, ending, "kernel0")["kernel0"], threads=2)
    return (found or "accepted").replace("\n", ": ")


def main() -> None:
    residual, full = launch("residual"), launch("full")
    zeros = "buffer Out 0 0\n"
    verdicts = {
        "honest": verdict(residual + full),
        "wrong residual": verdict(launch("residual", RIGHT.replace("4", "5")) + full),
        "wrong full": verdict(residual + launch("full", RIGHT.replace("5", "7"))),
        "short output": verdict(residual + launch("full", RIGHT.replace(" 6", ""))),
        "other variant": verdict(launch("original") + full),
        "no runtime": verdict(launch() * 2),
        "one launch": verdict(residual),
        "speaks first": verdict("gpubounds: no solver\n" + residual + full),
        "speaks last": verdict(residual + full + "gpubounds: out-of-bounds read\n"),
        "fails at exit": verdict(residual + full, ending="gave status 1"),
        "races": verdict(residual + full, launch() + launch("", RIGHT.replace("2", "3"))),
        "idle": verdict(launch("residual", zeros) + launch("full", zeros), launch("", zeros) * 2),
    }
    for name, text in verdicts.items():
        print(f"{name}: {text}")


if __name__ == "__main__":
    main()
