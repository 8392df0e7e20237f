"""Writes MathML as TeX."""

import re
import unicodedata

from ..tree.nodes import Node

# Each symbol, and then the name of its command.
_COMMANDS = """
    αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu
    ξxi πpi ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi
    ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ∑sum ∏prod ∫int ∮oint ∞infty ∂partial ∇nabla ±pm ∓mp ×times ÷div
    ⋅cdot ·cdot ∘circ ≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ∝propto ∈in ∉notin ⊂subset ⊆subseteq ∪cup ∩cap
    ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee →to ←leftarrow ⇒Rightarrow ⇔Leftrightarrow ↦mapsto
    …ldots ⋯cdots ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖| {{ }} %% ## && __ $$ \\backslash
"""
_SYMBOLS = {
    **{entry[0]: f"\\{entry[1:]}" for entry in _COMMANDS.split()},
    "−": "-",
    "∗": "*",
    "′": "'",
    **dict.fromkeys("\u2061\u2062\u2063\u200b", ""),
}
_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("¯‾―_\u0304ˉ", "overline"),
    **dict.fromkeys("~˜\u0303", "tilde"),
    **dict.fromkeys("→\u20d7", "vec"),
    **dict.fromkeys("˙\u0307", "dot"),
    "¨": "ddot",
    "⏞": "overbrace",
}
_FUNCTIONS = frozenset(
    {"sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan"}
    | {"log", "ln", "exp", "lim", "min", "max", "sup", "inf", "det", "gcd", "dim", "arg"}
)
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+$")
_ONE_SYMBOL = re.compile(r"\\[a-zA-Z]+|\\?.|[\d.]+")
_TEX = ("application/x-tex", "tex", "latex", "application/x-latex")


def tex_of(math: Node) -> str:
    """The source that the formula carries, or else its translation."""
    for node in math.descendants():
        if node.tag == "annotation" and node.get("encoding").lower() in _TEX:
            return "".join(child for child in node.children if isinstance(child, str))
    described = math.get("alttext")
    if source := math.get("data-latex") or (described if re.search(r"[\\^_]", described) else ""):
        return source
    return _row(math.children) or described


def _row(children: list[Node | str]) -> str:
    return _joined(
        [_tex(child) if isinstance(child, Node) else symbols(child) for child in children]
    )


def _joined(pieces: list[str]) -> str:
    out: list[str] = []
    for piece in filter(None, pieces):
        if out and piece[0].isalpha() and _ENDS_IN_COMMAND.search(out[-1][-30:]):
            out.append(" ")
        out.append(piece)
    return "".join(out)


def symbols(text: str) -> str:
    return _joined([_symbol(char) for char in text.strip()])


def _symbol(char: str) -> str:
    name = unicodedata.name(char, "")
    if name.startswith(("MATHEMATICAL ITALIC", "PLANCK CONSTANT")):
        char = unicodedata.normalize("NFKC", char)
    return _SYMBOLS.get(char, char)


def _base(tex: str) -> str:
    return tex if _ONE_SYMBOL.fullmatch(tex) else f"{{{tex}}}"


def _tex(node: Node) -> str:
    tag = node.tag
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        return _token(node)
    if tag in ("annotation", "annotation-xml", "mphantom", "none", "mprescripts"):
        return ""
    if tag == "mspace":
        return r"\ "
    elements = node.elements()
    parts = [_tex(element) for element in elements]
    first, second, third, *_ = [*parts, "", "", ""]
    match tag:
        case "semantics" | "maction":
            return first
        case "mfrac" if re.fullmatch(r"0[a-z]*", node.get("linethickness")):
            return rf"{{{first} \atop {second}}}"
        case "mfrac":
            return rf"\frac{{{first}}}{{{second}}}"
        case "msqrt":
            return rf"\sqrt{{{_joined(parts)}}}"
        case "mroot":
            return rf"\sqrt[{second}]{{{first}}}"
        case "mover" if len(elements) > 1 and elements[1].text() in _ACCENTS:
            return rf"\{_ACCENTS[elements[1].text()]}{{{first}}}"
        case "mover" | "munder" if not _ENDS_IN_COMMAND.fullmatch(first):
            return rf"\{tag[1:]}set{{{second}}}{{{first}}}"
        case "msup" | "mover":
            return f"{_base(first)}^{{{second}}}"
        case "msub" | "munder":
            return f"{_base(first)}_{{{second}}}"
        case "msubsup" | "munderover":
            return f"{_base(first)}_{{{second}}}^{{{third}}}"
        case "mmultiscripts":
            at = next((n for n, e in enumerate(elements) if e.tag == "mprescripts"), len(parts))
            return _scripts(parts[at + 1 :], "{}") + _base(first) + _scripts(parts[1:at], "")
        case "mfenced":
            opening, closing = node.attrs.get("open", "("), node.attrs.get("close", ")")
            between = (node.attrs.get("separators", ",") or "")[:1]
            return _joined([symbols(opening or ""), between.join(parts), symbols(closing or "")])
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "menclose" if "strike" in node.get("notation"):
            return rf"\cancel{{{_joined(parts)}}}"
    # Two numbers side by side are not one number.
    for at in range(1, len(parts)):
        if parts[at][:1].isdigit() and parts[at - 1][-1:].isdigit():
            parts[at] = rf"\,{parts[at]}"
    return _joined(parts) if elements else symbols(node.text())


def _scripts(parts: list[str], base: str) -> str:
    pairs = zip(parts[::2], parts[1::2], strict=False)
    return "".join(
        base + (low and f"_{{{low}}}") + (high and f"^{{{high}}}") for low, high in pairs
    )


def _token(node: Node) -> str:
    text = node.text()
    if text in _FUNCTIONS:
        return f"\\{text}"
    if node.tag in ("mtext", "ms"):
        spaced = "".join(child for child in node.children if isinstance(child, str)) or text
        words = re.sub(r"([{}%#&_$])", r"\\\1", spaced.replace("\\", "∖"))
        return rf"\text{{{words}}}" if text else r"\ "
    if font := _FONTS.get(node.get("mathvariant")):
        return rf"\{font}{{{symbols(text)}}}"
    return rf"\mathrm{{{symbols(text)}}}" if node.tag == "mi" and len(text) > 1 else symbols(text)
