"""Text in LaTeX: how it is escaped, how wide it will be, and where it may break.

TeX cannot be asked for a width, so that is estimated from its standard font.
"""

import re
import unicodedata
from collections.abc import Iterable

from schedkit.report.text import plain

# Computer Modern's widths in ems. Its bold is wider, and so are its smaller sizes.
_EMS = {
    character: width
    for characters, width in {
        "il.,:;'![]|": 0.28,
        "fj -": 0.34,
        "rstI()": 0.4,
        "cez†": 0.45,
        "0123456789ago/*$δ": 0.5,
        "bdhknpquvxyJS": 0.56,
        "wABCDEFGHKLNOPQRTUVXYZ+=<>±×−&": 0.79,
        "m%#": 0.84,
    }.items()
    for character in characters
}
_WIDEST, _BOLD = 1.03, 1.16
_DIGITS_AS_ZEROS = str.maketrans("123456789", "0" * 9)

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδεηθκμπρστφχψω"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
        "`": r"\`{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "λ": r"$\lambda$",
        "Σ": r"$\Sigma$",
        "²": "$^2$",
        "−": "$-$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "…": r"\dots{}",
    }
)
_PIECE = re.compile(r"[^ ,:/=_]*[ ,:/=_]?")


def width_of(text: str, bold: bool = False) -> float:
    """The text's width in ems."""
    return sum([_EMS.get(character, _WIDEST) for character in text]) * (_BOLD if bold else 1)


def widest(texts: Iterable[str], bold: bool = False) -> float:
    """The greatest width of these lines. All digits are as wide, so few need to be measured."""
    shapes = set("\n".join(texts).translate(_DIGITS_AS_ZEROS).split("\n"))
    return max(width_of(shape, bold) for shape in shapes)


def header_width(title: str) -> float:
    """The least width for a header, in which only a long word is broken."""
    words = [[word] if width_of(word) < 5 else _PIECE.findall(word) for word in title.split()]
    return min(max((width_of(piece) for word in words for piece in word), default=0), 7)


def folded(text: str, width: float, bold: bool) -> list[str]:
    """Lines no wider than this, broken after punctuation where that is enough."""
    if width_of(text, bold) <= width:
        return [text]
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in [piece] if width_of(piece.rstrip(), bold) <= width else piece:
            if lines[-1] and width_of((lines[-1] + part).rstrip(), bold) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]


def escaped(text: str) -> str:
    """The source that prints exactly this text."""
    return text.translate(_ESCAPES).replace("--", "-{}-{}")


def prose(text: str) -> str:
    """Running text, in which a long path or spec can break."""
    words = (
        r"\allowbreak{}".join(map(escaped, folded(word, 10, False)))
        if len(word) > 24
        else escaped(word)
        for word in plain(text).split(" ")
    )
    return " ".join(words)
