"""Says how a kernel's launches differ from what they must be."""

from programs import Launch

# What the trace must say of the two launches that Host.h makes.
PLAIN: list[list[str]] = [[], []]
CHECKED = [["residual"], ["full"]]


def irregularity(build: str, launches: list[Launch], expected: list[list[str]]) -> str | None:
    for number, launch in enumerate(launches, 1):
        if launch.messages:
            return "\n".join(
                [f"launch {number} of the {build} build printed", *launch.messages[:12]]
            )
    if (traced := [launch.variants for launch in launches]) != expected:
        return f"the {build} build ran as {traced}, not as {expected}"
    return None


def difference(original: Launch, other: Launch, threads: int) -> str | None:
    lengths = [{name: len(words) for name, words in x.buffers.items()} for x in (original, other)]
    if lengths[0] != lengths[1]:
        return f"has the buffers {lengths[1]}, not {lengths[0]}"
    for name, words in original.buffers.items():
        others = other.buffers[name]
        if wrong := [at for at, word in enumerate(words) if word != others[at]]:
            at = wrong[0]
            index = f"{at // threads} * Total + {at % threads}" if name == "Out" else at
            return (
                f"gives {name}[{index}] = 0x{others[at]}, not 0x{words[at]}"
                f" ({len(wrong)} of its {len(words)} elements differ)"
            )
    return None


def problem(plain: list[Launch], checked: list[Launch], threads: int) -> str | None:
    if found := irregularity("plain", plain, PLAIN):
        return found
    original, again = plain
    if set(original.buffers.get("Out", [])) <= {"0"}:
        return "the original wrote nothing"
    if found := difference(original, again, threads):
        return f"the original is not deterministic: its second launch {found}"
    if found := irregularity("checked", checked, CHECKED):
        return found
    differences = [
        f"the {launch.variants[0]} variant {found}"
        for launch in checked
        if (found := difference(original, launch, threads))
    ]
    return "\n".join(differences) or None
