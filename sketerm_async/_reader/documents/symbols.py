"""What characters show in the fonts Symbol and Wingdings. In Symbol, "mg" reads "μγ"."""

_SYMBOL = {
    0x22: "∀#∃%&∋()∗+,−",
    0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
    0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
}
_WINGDINGS = {0x4A: "☺", 0x4C: "☹", 0x6C: "●", 0x6E: "■☐", 0xA7: "▪☐", 0xDF: "←→↑↓", 0xFB: "✗✓☒☑"}
# Word also stores each of them at this offset, in a private area.
_PRIVATE = 0xF000


def _table(rows: dict[int, str], others: dict[int, str]) -> dict[int, str]:
    own = others | {start + n: char for start, row in rows.items() for n, char in enumerate(row)}
    return own | {_PRIVATE + code: char for code, char in own.items()}


TABLES = {
    "symbol": _table(_SYMBOL, {code: chr(code) for code in range(0x20, 0x40)}),
    "wingdings": _table(_WINGDINGS, dict.fromkeys(range(0x21, 0x100), "\ufffd")),
}
