"""Users' text and numbers, made safe and readable."""

import math
import os
import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from schedkit.support.arrays import FloatArray

# Controls, line breaks, marks that reverse the direction of text, halves of characters, and the
# two non-characters that XML forbids.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LARGEST_IN_FULL = 1e18  # Larger numbers have an exponent.
_DAYS = "Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"  # From 1 January 1970.
# It stands on both sides of an author's LaTeX. It is random, so that no file can hold it.
RAW = "\0" + "".join(chr(ord("a") + byte % 26) for byte in os.urandom(16))
_TEXT_MARKUP = re.compile(r"\\([%&_#{} ])|\\[A-Za-z]+(?=\{)|[{}]")
_MATHEMATICS = re.compile(r"((?<!\\)\$.*?(?<!\\)\$)")


def raw_latex(source: str) -> str:
    """A display name or a caption that LaTeX tables and charts take as LaTeX, and not as text.

    `source` is what you would type in a paper. Other formats print it as it is.
    """
    return RAW + plain(" ".join(source.split())) + RAW


def with_raw(text: str, of_text: Callable[[str], str], of_raw: Callable[[str], str]) -> str:
    """The text, with one function applied to what `raw_latex` marked and another to the rest."""
    return "".join((of_raw if at % 2 else of_text)(part) for at, part in enumerate(text.split(RAW)))


def only_mathematics(source: str) -> str:
    """LaTeX without the commands that are outside its $...$, as a chart can draw it."""
    parts = _MATHEMATICS.split(source)
    parts[::2] = [_TEXT_MARKUP.sub(r"\1", part).replace("~", " ") for part in parts[::2]]
    return "".join(parts)


def plain(text: str) -> str:
    """With control characters spelled out, so that they cannot act on a terminal or break XML."""
    text = text.replace(RAW, "")
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def all_plain(texts: list[str]) -> list[str]:
    """`plain` for each of many texts, which seldom need it."""
    return texts if "".join(texts).isprintable() else list(map(plain, texts))


def amount(value: float | None, digits: int = 6) -> str:
    """Every digit before the point, and at least `digits` in all."""
    if value is None:
        return ""
    if not (value == 0 or 1e-4 <= abs(value) < _LARGEST_IN_FULL):
        return f"{value:.{digits}g}"
    if value == int(value):
        return str(int(value))
    return f"{value:.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def column(
    values: Sequence[float | None] | FloatArray, digits: int = 6, finest: float = math.inf
) -> list[str]:
    """Numbers in one format. None and infinity are blank.

    Whole numbers have no decimals. Otherwise the largest has `digits` digits, or more if that is
    what it takes to show two digits of the smallest value, or of a difference of `finest`.
    """
    numbers = np.array(values, float)
    shown = np.isfinite(numbers)
    sizes = np.abs(numbers[shown])
    largest = sizes.max(initial=0)
    if largest < _LARGEST_IN_FULL and not (sizes % 1).any():
        pattern = "%d"
    elif not 1e-3 <= largest < _LARGEST_IN_FULL:
        pattern = f"%.{digits - 1}e"
    else:
        size = math.floor(math.log10(largest))
        finest = min(finest, sizes.min(where=sizes > largest * 1e-12, initial=largest))
        decimals = max(digits - 1 - size, 1 - math.floor(math.log10(finest)), 0)
        pattern = f"%.{min(decimals, max(14 - size, 0))}f"
    texts = [pattern % number for number in np.where(shown, numbers + 0.0, 0).tolist()]
    for blank in np.flatnonzero(~shown).tolist():
        texts[blank] = ""
    return texts


def moments(dates: NDArray[np.datetime64]) -> list[str]:
    """Each with its weekday and without seconds, as in Mon 2027-01-04 08:00."""
    minutes = dates.astype("datetime64[m]")
    weekdays = (minutes.astype("datetime64[D]").astype(int) % 7).tolist()
    texts = minutes.astype(str).tolist()
    return [
        f"{_DAYS[day]} {text[:10]} {text[11:]}" for day, text in zip(weekdays, texts, strict=True)
    ]


def percent(value: float | None, signed: bool = False) -> str:
    """A fraction as a percentage with two decimals."""
    if value is None:
        return ""
    if value == math.inf:
        return "∞"
    shown = round(100 * value, 2) + 0.0  # Adding 0 turns -0 into 0.
    return f"{shown:{'+' if signed and shown else ''}.2f}%"


def seconds(value: float | None) -> str:
    """A running time with its unit."""
    if value is None:
        return ""
    return f"{value:.2f} s" if value >= 0.1 else f"{1e3 * value:.1f} ms"


def some(names: Sequence[str], most: int) -> str:
    """The first few names, and how many more there are."""
    first = ", ".join(names[:most])
    return f"{first} and {len(names) - most:,} more" if len(names) > most else first


def short_names(paths: Sequence[str]) -> dict[str, str]:
    """Paths without the folder that they all share."""
    heads = [path[: len(path) - len(os.path.basename(path))] for path in set(paths)]
    shared = min(heads, key=len)
    cut = len(shared) if len(heads) > 1 and all(head.startswith(shared) for head in heads) else 0
    return {path: path[cut:] for path in paths}
