"""Steps in which threads work together: barriers, shuffles, votes and atomics."""

from draft import BARRIER, Draft, Lines, Scope, absorb, braced

# The order gives each its bins.
COMMUTING = ("atomicAdd", "atomicMax", "atomicMin", "atomicXor", "atomicOr", "atomicAnd")


def predicate(draft: Draft) -> str:
    """Some hold in every thread or in none, so that "all" and "any" give both answers."""
    loaded = f"In[{draft.input_index()}]"
    return draft.pick(f"{loaded} % 3 == 0", f"{loaded} % 61 != 0", "H % 67 == 0", "H & 4")


def barrier_step(draft: Draft, scope: Scope) -> Lines:
    tile = draft.tile()
    kind = draft.feature("barrier", "count", "and", "or", "tree", "warp")
    if kind == "warp":
        # Another warp may still use these cells in the step that follows.
        exchange = [absorb(f"{tile}[(T ^ {draft.rng.randrange(1, 32)}) % Threads]"), BARRIER]
        return [f"{tile}[T] = H;", "__syncwarp();", *exchange]
    if kind == "tree":
        body = [f"if (T < Half && T + Half < Threads) {tile}[T] += {tile}[T + Half];", BARRIER]
        loop = braced("for (unsigned Half = 128; Half > 0; Half /= 2)", body)
        return [f"{tile}[T] = H;", BARRIER, *loop, absorb(f"{tile}[0]"), BARRIER]
    return [
        f"{tile}[T] = H;",
        absorb(f"__syncthreads_{kind}({predicate(draft)})"),
        absorb(f"{tile}[{draft.other_thread()}]"),
        BARRIER,
    ]


def shuffle_step(draft: Draft, scope: Scope) -> Lines:
    name = draft.feature("shuffle", "shfl", "shfl_up", "shfl_down", "shfl_xor")
    element = draft.pick("unsigned", "float", "double", "Word")
    width = draft.pick("", ", 16", ", 8")
    body = [f"Value += __{name}_sync(AllLanes, Value, Lane{width});"]
    return [
        f"{element} Value = mix(H, In[{draft.input_index()}]) % 1021;",
        *braced(f"for (int Lane = {draft.pick('16', '4', '1')}; Lane > 0; Lane /= 2)", body),
        absorb("Value"),
    ]


def vote_step(draft: Draft, scope: Scope) -> Lines:
    name = draft.feature("vote", "ballot", "any", "all", "match_any")
    operand = f"In[{draft.input_index()}] % 5" if name == "match_any" else predicate(draft)
    return [absorb(f"__{name}_sync(AllLanes, {operand})")]


def atomic_step(draft: Draft, scope: Scope) -> Lines:
    kind = draft.rng.randrange(len(COMMUTING))
    place = draft.feature(
        "atomic on", "global bins", "own cell", *["shared bins"] * scope.converged
    )
    slot = draft.pick("H % BinsOfKind", f"P.Coins[{draft.input_index()}] * 9")
    # What these return depends on the order of the threads, unless the cell is the thread's own.
    if place == "global bins":
        return [f"{COMMUTING[kind]}(&Bins[{kind} * BinsOfKind + {slot}], H);"]
    if place == "shared bins":
        tile = draft.tile()
        update = f"{COMMUTING[kind]}(&{tile}[{slot}], H);"
        return [f"{tile}[T] = H;", BARRIER, update, BARRIER, absorb(f"{tile}[T % 16]"), BARRIER]
    cell = draft.pick("&A[G]", f"&Rows[{draft.below(2)}][G]")
    name = draft.pick(COMMUTING[kind], "atomicExch", "atomicInc", "atomicCAS")
    return [absorb(f"{name}({cell}, {'A[G], ' * (name == 'atomicCAS')}H)")]
