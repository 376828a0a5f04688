"""Composes steps into kernels, and kernels into a program."""

from dataclasses import dataclass, replace
from random import Random

from arithmetic import loop_step, real_step
from assembly import assembly_step
from calls import direct_call, indirect_call, recursive_call, shared_argument_step, struct_step
from collectives import atomic_step, barrier_step, shuffle_step, vote_step
from draft import PARAMETERS, Draft, Lines, Scope, Step, braced
from tables import given_table_step, table_step

ANYWHERE: list[Step] = [
    *[table_step] * 6,
    *[real_step] * 2,
    *(given_table_step, loop_step, atomic_step, assembly_step, struct_step),
]
CONVERGED: list[Step] = [
    table_step,
    table_step,
    barrier_step,
    shuffle_step,
    vote_step,
    shared_argument_step,
]
# A barrier need not order the accesses through a restricted pointer, so none of these is shared.
RESTRICTABLE = ("In", "Index", "Peer", "Floats", "Doubles", "Out")


@dataclass(frozen=True)
class Kernel:
    number: int
    source: str
    # Its row in the table that Host.h launches from.
    entry: str
    total_threads: int
    features: frozenset[str]

    @property
    def name(self) -> str:
        return f"kernel{self.number}"


def control(draft: Draft, scope: Scope, inner: Step) -> Lines:
    kind = draft.feature("control", "uniform loop", "uniform if", "divergent loop", "divergent if")
    is_uniform = kind.startswith("uniform")
    within = replace(scope, converged=scope.converged and is_uniform)
    below = draft.uniform_below if is_uniform else draft.below
    if kind.endswith("if"):
        first, second = inner(draft, within), inner(draft, within)
        return [*braced(f"if ({below(2)})", first), *braced("else", second)]
    left = draft.name("Left")
    head = f"for (unsigned {left} = 1 + {below(3)}; {left} > 0; --{left})"
    return braced(head, inner(draft, within))


def random_step(draft: Draft, scope: Scope) -> Lines:
    rng = draft.rng
    if scope.nesting_left and rng.random() < 0.35:
        nest = rng.choice(
            (control, control, direct_call, direct_call, recursive_call, indirect_call)
        )
        lines = nest(draft, replace(scope, nesting_left=scope.nesting_left - 1), random_step)
    else:
        lines = rng.choice(ANYWHERE + CONVERGED * scope.converged)(draft, scope)
    return braced("", lines)


def kernel_head(draft: Draft, name: str) -> str:
    bounds = {
        "none": "",
        "one argument": f"__launch_bounds__({draft.pick('Threads', '256', '1024')}) ",
        "two arguments": f"__launch_bounds__({draft.pick('Threads', '256')}, "
        f"{draft.pick('1', '2', '4', '8')}) ",
    }
    attribute = bounds[draft.feature("launch bounds", *bounds)]
    restricted = RESTRICTABLE if draft.feature("__restrict__", "no", "yes") == "yes" else ()
    parameters = [
        f"{type}{'__restrict__ ' * (name in restricted)}{name}" for name, type in PARAMETERS.items()
    ]
    is_constant = draft.feature("__grid_constant__", "no", "yes") == "yes"
    parameters += ["const __grid_constant__ " * is_constant + "Params P", "int Far"]
    return f"__global__ void {attribute}{name}({', '.join(parameters)})"


def random_kernel(seed: int, number: int, optimised: bool, on_gpu: bool, converged: bool) -> Kernel:
    # A generator for each kernel, so that one can be repeated without its batch.
    rng = Random(f"{seed}/{number}")
    draft = Draft(rng, optimised, on_gpu, rng.choice((32, 64, 96, 128)), rng.randint(1, 3))
    name, space = f"kernel{number}", f"space{number}"
    body = [
        # The guard gives the kernel a full variant, and the loaded index a residual one.
        "if (In[0] == Never) A[Far] = 0;",
        "unsigned H = In[Index[G % Size]] + G;",
    ]
    for _ in range(rng.randint(2, 5)):
        body += [*random_step(draft, Scope(converged)), draft.output("H")]
    total = draft.threads * draft.blocks
    lines = [
        f"namespace {space} {{",
        f"constexpr unsigned Threads = {draft.threads}, Total = {total};",
        *draft.declarations,
        *draft.function(kernel_head(draft, name), body),
        "}\n",
    ]
    launch = (rng.getrandbits(31), draft.blocks, draft.threads, draft.dynamic_bytes, draft.slots)
    entry = f'{{"{name}", {space}::{name}, {", ".join(map(str, launch))}}},'
    return Kernel(number, "\n".join(lines), entry, total, frozenset(draft.features))


def program_source(kernels: list[Kernel]) -> str:
    table = braced("const Kernel Kernels[] =", [kernel.entry for kernel in kernels], "};")
    main = braced(
        "int main(int, char **Arguments)", [*table, "return launchNamed(Kernels, Arguments);"]
    )
    sources = [kernel.source for kernel in kernels]
    return "\n".join(['#include "Host.h"\n', *sources, "#ifndef __CUDA_ARCH__", *main, "#endif\n"])
