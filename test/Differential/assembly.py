"""Steps with inline PTX."""

from draft import BARRIER, Draft, Lines, Scope, absorb


def statement(text: str, outputs: str, inputs: str) -> str:
    return f'asm volatile("{text}" : {outputs} : {inputs} : "memory");'


def giving(text: str, inputs: str) -> Lines:
    return ["unsigned Value;", statement(text, '"=r"(Value)', inputs), absorb("Value")]


def known_to_double(draft: Draft) -> dict[str, Lines]:
    """Spelt as in test/Support/Builtins.cpp."""
    predicated = "{.reg .pred p; setp.ne.b32 p, %1, 0; @p st.global.u32 [%0], 1;}"
    return {
        "lane": giving("mov.u32 %0, %%laneid;", ""),
        "ld": giving("ld.global.u32 %0, [%1];", f'"l"(In + {draft.input_index()})'),
        "st": [statement("st.global.u32 [%0+4], %1;", "", '"l"(B + G - 1), "r"(H)')],
        "red": [statement("red.global.add.u32 [%0], %1;", "", '"l"(Bins + H % 16), "r"(H)')],
        "predicated st": [statement(predicated, "", '"l"(A + G), "r"(H & 1)')],
    }


def gpu_only(draft: Draft) -> dict[str, Lines]:
    pair = "{.reg .u32 a, b; ld.global.nc.v2.u32 {a, b}, [%1]; sub.u32 %0, a, b;}"
    return {
        "mad": giving("mad.lo.u32 %0, %1, %2, %1;", f'"r"(H), "r"(In[{draft.input_index()}])'),
        "ld.v2": giving(pair, f'"l"(In + {draft.input_index()} / 2 * 2)'),
        "atom": giving("atom.global.add.u32 %0, [%1], %2;", '"l"(B + G), "r"(H)'),
    }


def through_shared(draft: Draft) -> Lines:
    def address(cell: str) -> str:
        return f'"r"(unsigned(__cvta_generic_to_shared(&{draft.tile()}[{cell}])))'

    return [
        statement("st.shared.u32 [%0], %1;", "", f'{address("T")}, "r"(H)'),
        statement("bar.sync 0;", "", ""),
        *giving("ld.shared.u32 %0, [%1];", address(draft.other_thread())),
        BARRIER,
    ]


def assembly_step(draft: Draft, scope: Scope) -> Lines:
    # The same draws for both targets, so that the double can repeat a GPU's kernel in all else.
    known = known_to_double(draft)
    forms = known | gpu_only(draft) | ({"shared": through_shared(draft)} if scope.converged else {})
    form = draft.pick(*forms)
    if form not in known and not draft.on_gpu:
        form = "ld"
    draft.features.add(f"PTX: {form}")
    return forms[form]
