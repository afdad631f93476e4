"""Text in LaTeX: how it is escaped, how wide it will be, and where it may break.

Cells are folded and tables cut before TeX sees them, so widths are estimated from its standard
font. One width for all characters would either overrun the page or cut tables that fit it.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from schedkit.report.text import RAW, only_mathematics, plain, with_raw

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
_WIDEST = 1.03
_BOLD = 1.16
_UNBROKEN_HEADER_WORD = 5
_WIDEST_HEADER_WORD = 7
_UNBROKEN_PROSE = 10
_LONGEST_PROSE_WORD = 24  # In characters.
# TeX stops at a box of over 16,383 points, and at a line of over 200,000 bytes.
_LONGEST_CELL = 500
LONGEST_NOTE = 5000
_DIGITS_AS_ZEROS = str.maketrans("123456789", "0" * 9)

# LaTeX's default font encoding lacks these. T1 has them, and needs no package.
_ONLY_IN_T1 = {
    **{
        unicodedata.normalize("NFC", f"{c}\N{COMBINING OGONEK}"): rf"\k{{{c}}}"
        for c in "AEIOUaeiou"
    },
    "Ð": r"\DH",
    "ð": r"\dh",
    "Đ": r"\DJ",
    "đ": r"\dj",
    "Ŋ": r"\NG",
    "ŋ": r"\ng",
    "Þ": r"\TH",
    "þ": r"\th",
    "«": r"\guillemotleft",
    "»": r"\guillemotright",
    "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}": r"\guilsinglleft",
    "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}": r"\guilsinglright",
    "\N{SINGLE LOW-9 QUOTATION MARK}": r"\quotesinglbase",
    "„": r"\quotedblbase",
    "\N{OGONEK}": r"\k{}",
}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδεζηθικμνξπρστυφχψω"}
    | {c: f"$\\{unicodedata.name(c).split()[-1].title()}$" for c in "ΓΔΘΞΠΣΦΨΩ"}
    | {c: rf"{{\fontencoding{{T1}}\selectfont{command}}}" for c, command in _ONLY_IN_T1.items()}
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
        "Λ": r"$\Lambda$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "∞": r"$\infty$",
        "²": "$^2$",
        "−": "$-$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "…": r"\dots{}",
    }
)
# All but the Latin letters and the punctuation that every LaTeX knows.
_RARE = re.compile("[^\x00-\u017e\u2013\u2014\u2018\u2019\u201c\u201d€]|[ĦħĸĿŀŉŦŧ]")
_RARE_COMMAND = r"\charorcode"
_RARE_DEFINITION = (
    "% pdfLaTeX prints the code point of a character that the document has not set up.\n"
    rf"\providecommand{{{_RARE_COMMAND}}}[3]{{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else$^{\mathtt{#2}}_{\mathtt{#3}}$\fi\fi}"
)
_COMMAND = re.compile(r"\\[A-Za-z]+")
_UNPRINTED = re.compile(r"\\[A-Za-z]+(?=\{)|[${}^_]")
_PIECE = re.compile(r"[^ ,:/=_]*[ ,:/=_]?")


def width_of(text: str, bold: bool = False) -> float:
    """The text's width in ems."""
    if RAW in text:
        text = with_raw(text, str, _as_if_printed)
    return sum([_EMS.get(character, _WIDEST) for character in text]) * (_BOLD if bold else 1)


def _as_if_printed(source: str) -> str:
    """Text about as wide as this LaTeX. A symbol's command counts as a wide letter."""
    return _COMMAND.sub("m", _UNPRINTED.sub("", only_mathematics(source)))


def widest(texts: Iterable[str], bold: bool = False) -> float:
    """The greatest width of these lines. All digits are as wide, so few need to be measured."""
    shapes = set("\n".join(texts).translate(_DIGITS_AS_ZEROS).split("\n"))
    return max(width_of(shape, bold) for shape in shapes)


def header_width(title: str) -> float:
    """The least width for a header, in which only a long word is broken."""
    if RAW in title:
        return width_of(title)
    words = [
        [word] if width_of(word) < _UNBROKEN_HEADER_WORD else _PIECE.findall(word)
        for word in title.split()
    ]
    return min(widest(piece for word in words for piece in word), _WIDEST_HEADER_WORD)


def folded(text: str, width: float, bold: bool) -> list[str]:
    """Lines no wider than this, broken after punctuation where that is enough. LaTeX never is."""
    if RAW in text or width_of(text, bold) <= width:
        return [text]
    lines = [""]
    for piece in _PIECE.findall(text):
        parts = [piece] if width_of(piece.rstrip(), bold) <= width else list(piece)
        for part in parts:
            if lines[-1] and width_of((lines[-1] + part).rstrip(), bold) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]


def escaped(text: str) -> str:
    """The source that prints this text. Its table needs the `definitions` of it."""
    return with_raw(text, _escaped_text, "{{{}}}".format)


def _escaped_text(text: str) -> str:
    return _RARE.sub(_guarded, text.translate(_ESCAPES).replace("--", "-{}-{}"))


def _guarded(found: re.Match[str]) -> str:
    """The code point's halves are set one above the other, so they are as wide as a letter."""
    code = f"{ord(found[0]):04X}"
    half = len(code) // 2
    return f"{_RARE_COMMAND}{{{found[0]}}}{{{code[:half]}}}{{{code[half:]}}}"


def definitions(source: str) -> list[str]:
    """The lines that define what this source uses beyond LaTeX's own commands."""
    return [_RARE_DEFINITION] if _RARE_COMMAND in source else []


def printable(text: str, longest: int = _LONGEST_CELL) -> str:
    """With accents joined to their letters, and cut to a length that TeX can hold."""
    if RAW in text:
        return with_raw(text, lambda part: printable(part, longest), lambda raw: RAW + raw + RAW)
    text = unicodedata.normalize("NFC", plain(text))
    if len(text) <= longest:
        return text
    return f"{text[:longest]}… ({len(text) - longest:,} more characters)"


def all_printable(texts: Sequence[str]) -> list[str]:
    """`printable` for each of many texts, which seldom need it."""
    joined = "".join(texts)
    is_short = max(map(len, texts), default=0) <= _LONGEST_CELL
    if joined.isascii() and joined.isprintable() and is_short:
        return list(texts)
    return list(map(printable, texts))


def prose(text: str) -> str:
    """Running text, in which a long path or spec can break."""
    return with_raw(text, _breakable, "{{{}}}".format)


def _breakable(text: str) -> str:
    words = (
        r"\allowbreak{}".join(map(escaped, folded(word, _UNBROKEN_PROSE, False)))
        if len(word) > _LONGEST_PROSE_WORD
        else escaped(word)
        for word in text.split(" ")
    )
    return " ".join(words)
