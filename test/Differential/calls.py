"""Steps that call functions. Most take the step that writes a function's body."""

from dataclasses import replace

from draft import BARRIER, INLINING, Draft, Lines, Scope, Step, absorb, braced


def direct_call(draft: Draft, scope: Scope, inner: Step) -> Lines:
    name, body = draft.name("function"), [*inner(draft, scope), "return H;"]
    inlining = draft.feature("call", "__forceinline__", "__noinline__", "static")
    parameters, arguments = draft.forwarded(body)
    head = f"__device__ {inlining} unsigned {name}({', '.join([*parameters, 'unsigned H'])})"
    draft.declarations += draft.function(head, body)
    call = absorb(f"{name}({', '.join([*arguments, 'H'])})")
    return [call] * draft.rng.choice((1, 1, 2))


def recursive_call(draft: Draft, scope: Scope, inner: Step) -> Lines:
    is_uniform = scope.converged and draft.rng.random() < 0.5
    draft.features.add("call: recursive")
    name = draft.name("recurse")
    # No call inside it, to bound the stack.
    step = inner(draft, replace(scope, converged=is_uniform, nesting_left=0))
    parameters, arguments = draft.forwarded(step)
    parameters += ["unsigned *Trail", "unsigned Depth", "unsigned H"]
    again = f"{name}({', '.join([*arguments, 'Mine', 'Depth - 1', 'H'])})"
    body = [
        "unsigned Mine[2] = {H, Depth};",
        *step,
        f"if (Depth > 0) {absorb(again)}",
        "Trail[H % 2] += Mine[0] ^ Mine[1];",
        "return H;",
    ]
    head = f"__device__ unsigned {name}({', '.join(parameters)})"
    draft.declarations += draft.function(head, body)
    depth = draft.uniform_below(3) if is_uniform else draft.below(3)
    call = f"{name}({', '.join([*arguments, 'Start', depth, 'H'])})"
    return ["unsigned Start[2] = {1, 2};", absorb(call), absorb("Start[0] - Start[1]")]


def indirect_call(draft: Draft, scope: Scope, inner: Step) -> Lines:
    is_uniform = scope.converged and draft.rng.random() < 0.5
    within = Scope(converged=is_uniform, may_declare_shared=False, nesting_left=0)
    bodies = [[*inner(draft, within), f"return H + {number};"] for number in range(2)]
    parameters, arguments = draft.forwarded([*bodies[0], *bodies[1]])
    signature = f"({', '.join([*parameters, 'unsigned H'])})"
    passed = f"({', '.join([*arguments, 'H'])})"
    which = draft.uniform_below(2) if is_uniform else draft.below(2)
    kind = draft.feature("call", "virtual", "chosen pointer", "table of pointers")
    if kind == "virtual":
        return virtual_call(draft, bodies, signature, passed, which)

    first, second = names = [draft.name("target") for _ in bodies]
    for name, body in zip(names, bodies, strict=True):
        draft.declarations += draft.function(f"__device__ unsigned {name}{signature}", body)
    if kind == "chosen pointer":
        choice = f"auto *{draft.pick('volatile ', '')}Target = {which} ? {first} : {second};"
        return [choice, absorb(f"Target{passed}")]
    table = draft.name("Targets")
    draft.declarations.append(f"__device__ decltype(&{first}) {table}[] = {{{first}, {second}}};")
    return [absorb(f"{table}[{which}]{passed}")]


def virtual_call(
    draft: Draft, bodies: list[Lines], signature: str, passed: str, which: str
) -> Lines:
    base = draft.name("Interface")
    # Not pure: without optimisation, ptxas refuses the address of __cxa_pure_virtual.
    default = f"__device__ virtual unsigned apply{signature} const {{ return 0; }}"
    draft.declarations += braced(f"struct {base}", ["unsigned Salt;", default], "};")
    for number, body in enumerate(bodies):
        head = f"__device__ unsigned apply{signature} const override"
        method = draft.function(head, ["H ^= Salt;", *body])
        draft.declarations += braced(f"struct {base}_{number} : {base}", method, "};")
    return [
        f"{base}_0 First;",
        f"{base}_1 Second;",
        "First.Salt = T, Second.Salt = G + 1;",
        f"const {base} *Objects[] = {{&First, &Second}};",
        absorb(f"Objects[{which}]->apply{passed}"),
    ]


def shared_argument_step(draft: Draft, scope: Scope) -> Lines:
    """One function gets a shared array and a global one."""
    name, tile = draft.name("exchange"), draft.tile()
    draft.features.add("call: with a shared array")
    parameters = "unsigned *Cells, unsigned Own, unsigned Other, unsigned H"
    body = ["Cells[Own] = H;", BARRIER, "H = Cells[Other];", BARRIER, "return H;"]
    head = f"__device__ {draft.pick(*INLINING)}unsigned {name}({parameters})"
    draft.declarations += braced(head, body)
    arrays = [tile, draft.pick("A + Base", f"{draft.uniform_below(2)} ? {tile} : B + Base")]
    return [absorb(f"{name}({array}, T, {draft.other_thread()}, H)") for array in arrays]


def struct_step(draft: Draft, scope: Scope) -> Lines:
    """The callee changes its copy, and the caller's must stay."""
    record, name = draft.name("Record"), draft.name("changed")
    draft.features.add("call: with a struct by value")
    members = ["unsigned char Tag;", "unsigned Values[3];", "const unsigned *From;", "Word Wide;"]
    draft.rng.shuffle(members)
    body = ["Copy.Values[Which] += Copy.From[At];", "Copy.Wide += ++Copy.Tag;", "return Copy;"]
    parameters = f"{record} Copy, unsigned Which, unsigned At"
    draft.declarations += [
        *braced(f"struct {record}", members, "};"),
        *braced(f"__device__ {draft.pick(*INLINING)}{record} {name}({parameters})", body),
    ]
    return [
        f"{record} Old{{}};",
        f"Old.Tag = T, Old.Wide = H, Old.From = {draft.pick('In', 'Index', 'P.Coins')};",
        f"Old.Values[{draft.below(3)}] = P.Small[{draft.below(4)}];",
        f"{record} New = {name}(Old, {draft.below(3)}, {draft.input_index()});",
        absorb(f"Old.Values[{draft.below(3)}] + Old.Tag"),
        absorb("New.Values[0] + 3 * New.Values[1] + 5 * New.Values[2] + New.Wide"),
    ]
