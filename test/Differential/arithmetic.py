"""Steps that a thread makes alone: loops over the inputs, and sums of products."""

from draft import Draft, Lines, Scope, absorb, braced


def loop_head(draft: Draft) -> str:
    """J stays below Size, for at most eight rounds."""
    heads = {
        "constant": "unsigned J = 0; J < 6; ++J",
        "strided": "unsigned J = T; J < P.Count; J += blockDim.x",
        "falling": "int J = P.Rounds + T; J >= int(T); --J",
        "loaded bounds": "unsigned J = Index[T] / 2, End = J + Index[T] % 8; J < End; ++J",
    }
    return f"for ({heads[draft.feature('loop', *heads)]})"


def loop_step(draft: Draft, scope: Scope) -> Lines:
    statements = [
        absorb("In[J]"),
        "H += In[Index[J]];",
        "H ^= In[Index[Index[J]]];",
        "A[G] += In[Index[J]] ^ H;",
        "if (In[Index[J]] % 5 == 0) break;",
        "if (P.Coins[J]) continue;",
        "if (J > 0) H -= In[J - 1];",
    ]
    return braced(loop_head(draft), [*draft.rng.sample(statements, 2), "H += J;"])


def sum_of_products(draft: Draft, element: str, indices: list[str]) -> str:
    """Exact in a float for inputs up to 8, also if summed over a loop."""

    def loaded() -> str:
        return f"{element.title()}s[{draft.pick(*indices)}]"

    def factor() -> str:
        scalar = "P.Scale" if element == "float" else "P.Shift"
        return draft.pick(loaded(), loaded(), scalar, f"{element}({draft.pick('3', '5', '7')})")

    def term() -> str:
        return " * ".join([loaded(), *(factor() for _ in range(draft.rng.choice((0, 1, 1, 2))))])

    rest = (f" {draft.pick('+', '-')} {term()}" for _ in range(draft.rng.randint(0, 2)))
    return f"{loaded()} * {factor()}{''.join(rest)}"


def real_step(draft: Draft, scope: Scope) -> Lines:
    """Stays out of the hash, so that a last bit that differs shows as just that."""
    element = draft.feature("sum of", "float", "double")
    indices = [draft.input_index() for _ in range(3)]
    lines = [f"{element} Sum = {sum_of_products(draft, element, indices)};"]
    if draft.rng.random() < 0.5:
        addend = sum_of_products(draft, element, ["J", "Index[J]", indices[0]])
        lines += braced(loop_head(draft), [f"Sum += {addend};"])
    return [*lines, draft.output("bits(Sum)")]
