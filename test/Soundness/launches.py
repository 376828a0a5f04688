"""Random launches, with arrays sized to what the oracle saw them touch."""

from dataclasses import replace
from random import Random

from model import BYTES, Array, Kernel, Launch, Room, Space, Style, Truth

PROBES, KEPT = 8, 5
# The most bytes on either side of a pointer. An access beyond them faults in every launch.
LIMITS = {
    Space.BUFFER: 16384,
    Space.DYNAMIC: 8192,
    Space.SHARED: 4096,
    Space.LOCAL: 512,
    Space.DEVICE: 4096,
    Space.CONSTANT: 512,
}
EDGES = (255, 256, 257, 65536, 2**30, 2**31 - 1, 2**31 - 3, -(2**31), 2**32 - 2, 2**32 + 3, 2**62)

Probe = tuple[Launch, Truth]


def converted(value: int, kind: str) -> int:
    span = 1 << 8 * BYTES[kind]
    low = -span // 2 if kind in ("short", "int", "long long") else 0
    return (value - low) % span + low


def ample(array: Array) -> Room:
    limit = LIMITS[array.space]
    return Room(limit if array.space is Space.BUFFER else 0, limit)


def random_probes(rng: Random, kernel: Kernel) -> list[Launch]:
    """Launches with all the room there is. The first are ordinary, the last are odd."""
    probes = []
    for number in range(PROBES):
        values = []
        for kind in kernel.scalars.values():
            value = rng.randint(1, rng.choice((4, 12, 40)))
            if number >= 3 and rng.random() < 0.5:
                value = rng.choice((0, -1, -value, rng.choice(EDGES)))
            values.append(converted(value, kind))
        rows, height = (rng.randint(1, 2), rng.randint(1, 4)) if kernel.is_2d else (1, 1)
        width = rng.choice((1, 2, 3, 4, 5, 8, 16, 33, 64))
        width = min(width, (kernel.most_threads or 64) // height)
        rooms = tuple(map(ample, kernel.arrays))
        grid = (rng.randint(1, 3), rows)
        probes.append(Launch(kernel, grid, (width, height), tuple(values), rooms))
    return probes


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def step_before(array: Array) -> int:
    """The pointer must stay aligned for the widest access."""
    return max(array.granule, array.alignment)


def fixed_room(rng: Random, array: Array, touched: list[int], is_lifted: bool) -> Room:
    size = round_up(max(touched) if rng.random() < 0.6 else rng.choice(touched), array.granule)
    if rng.random() < 0.5:
        # What a mask allows, which these launches may not reach.
        size = next((n for n in (8, 16, 32) if n * array.granule >= size), 256) * array.granule
    size += rng.choice((0, 0, 0, 0, -1, -1, 1, 20)) * array.granule
    most = LIMITS[array.space] // array.granule * array.granule
    # nvcc takes all stores to an array of one element as stores to that, and keeps the last.
    least = array.granule * (2 if is_lifted else 1)
    return Room(0, min(max(size, least), most))


def sized(rng: Random, probe: Probe, fixed: dict[int, Room]) -> list[Launch]:
    """The launch with arrays that just fit, that just fail to, and that are larger."""
    launch, truth = probe
    arrays = launch.kernel.arrays
    exact, large = [], []
    for index, (array, touched) in enumerate(zip(arrays, truth.touched, strict=True)):
        fit = Room(round_up(touched.before, step_before(array)), touched.after)
        exact.append(fixed.get(index, fit))
        large.append(fixed.get(index, ample(array)))

    choices = [exact] if rng.random() < 0.7 else [exact, large]
    for index, array in enumerate(arrays):
        if array.is_fixed:
            continue
        # Everything else is large, or another clause could fail in place of a wrong one.
        fit, most = exact[index], large[index]
        for room in (
            Room(most.before, fit.after - array.granule),
            Room(fit.before - step_before(array), most.after),
        ):
            if min(room.before, room.after) >= 0:
                choices.append([*large[:index], room, *large[index + 1 :]])
    return [replace(launch, rooms=rooms) for rooms in dict.fromkeys(map(tuple, choices))]


def fitted_launches(rng: Random, probes: list[Probe]) -> list[Launch]:
    """Launches of one kernel. They agree on the sizes that are part of its source."""
    rng.shuffle(probes)
    probes = sorted(probes, key=lambda probe: not probe[1].reached)[:KEPT]
    if not probes:
        return []
    kernel = probes[0][0].kernel
    fixed = {
        index: fixed_room(
            rng, array, [truth.touched[index].after for _, truth in probes], kernel.is_lifted
        )
        for index, array in enumerate(kernel.arrays)
        if array.is_fixed
    }
    launches = [launch for probe in probes for launch in sized(rng, probe, fixed)]
    # A line is reported only once, so any kind of launch must get to be the first to fault.
    rng.shuffle(launches)
    if rng.random() < 0.4:
        launches[0] = replace(launches[0], style=rng.choice((Style.CONSTANT, Style.OPAQUE)))
    return launches
