"""What a column's title says, whatever its case, punctuation and unit."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from schedkit.io.tables.units import UNITS
from schedkit.support.errors import InputError, excerpt

_BRACKETS = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]")
_STANDARD_MINUTES = re.compile(r"\b(SAM|SMV|smv)\b")  # Sewing's words, and not Sam.
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_PER_UNIT = re.compile(r"(per |per 1 )(unit|piece|item|part|pc|pcs|ea|each)\b")
_CLOCK = re.compile(r"(?<!:)\b(?:(h+):mm?|(m+):ss?)\b(?!:)")
# In a title, "m" is mostly metres, "w" watts and "std" a standard deviation.
_NO_HEADER_UNITS = {"m", "w", "mo", "mon", "tag", "std"}
_TIME_WORDS = {"time", "duration", "runtime", "elapsed", "t"}
_FOREIGN = {
    "duration": "dauer bearbeitungszeit laufzeit durée duree duración duracion",
    "time": "zeit temps tiempo",
    "predecessors": "vorgänger vorgaenger prédécesseur prédécesseurs antécédents predecesora "
    "predecesoras predecesores",
    "successors": "nachfolger successeur successeurs sucesora sucesoras sucesores",
    "quantity": "menge stückzahl quantité qté cantidad",
    "per": "pro je par por",
    "piece": "stück pièce pieza unité unidad",
    "product": "produkt produit producto",
    "products": "produkte produits productos",
    "efficiency": "leistungsgrad rendement rendimiento",
    "family": "familie famille familia",
    "setup time": "rüstzeit",
    "time each": "stückzeit",
    "units per hour": "uph pph",
    "order": "auftrag commande pedido",
    "employee": "mitarbeiter employé empleado",
    "due": "fällig fälligkeit liefertermin stichtag frist échéance vencimiento",
    "speed": "geschwindigkeit vitesse velocidad",
    "experience": "erfahrung expérience experiencia",
    "available": "verfügbar disponible",
    "date": "datum fecha",
    "start": "anfang beginn début comienzo inicio",
    "end": "ende fin",
    "on": "am",
    "monday": "montag lundi lunes",
    "tuesday": "dienstag mardi martes",
    "wednesday": "mittwoch mercredi miércoles",
    "thursday": "donnerstag jeudi jueves",
    "friday": "freitag vendredi viernes",
    "saturday": "samstag samedi sábado",
    "sunday": "sonntag dimanche domingo",
}
_ENGLISH = {word: english for english, words in _FOREIGN.items() for word in words.split()}


class Header(NamedTuple):
    """A title taken apart. "Run time per piece (min)" has the key "runtimeeach" and the unit "min".

    `remark` is whether brackets hold something other than a unit of time, as in "Weight (kg)".
    `clock` is the unit before the colon, if the title states a form such as "h:mm".
    `per` has the words on both sides of a "per" or a slash, as in "Seconds per image".
    """

    key: str
    words: tuple[str, ...]
    unit: str | None
    remark: bool = False
    clock: str | None = None
    per: tuple[str, str] = ("", "")

    @property
    def per_unit(self) -> bool:
        """Whether the title says that its times are for one unit of a quantity."""
        return "each" in self.words or self.words[:1] in (("unit",), ("piece",))


@lru_cache(maxsize=4096)
def parse_header(title: str) -> Header:
    """The parts of a column's title."""
    text = fold(_CAMEL.sub(" ", _STANDARD_MINUTES.sub("standard minutes each", title[:200])))
    clock = _CLOCK.search(text)
    inside = " ".join(map("".join, _BRACKETS.findall(text)))
    words = _words(_BRACKETS.sub(" ", text))
    bracketed = _words(inside)
    per = re.search(r"(\w+) per (\w+)", " ".join(words + bracketed))
    words, unit = _without_unit(words)
    timed = not _TIME_WORDS.isdisjoint(words)
    for before, word in zip(["", *bracketed], bracketed, strict=False):
        if unit is None and before != "per" and (word not in _NO_HEADER_UNITS or timed):
            unit = UNITS.get(word)
    if "each" in bracketed:
        words.append("each")
    if re.search(r"h:mm?:s", text) or clock:
        unit = None if clock is None else "h" if clock[1] else "min"
    remark = unit is None and inside.strip() not in ("", "%")
    sides = ("", "") if per is None else (per[1], per[2])
    return Header("".join(words), tuple(words), unit, remark, unit if clock else None, sides)


def with_unit(header: Header, unit: str) -> Header:
    """The header with a unit that the user gave: one of time, h:mm or m:ss, or % or x."""
    if unit in ("%", "x"):
        return header._replace(unit=unit, remark=False)
    stated = parse_header(f"time ({unit})")
    if stated.unit is None:
        raise InputError(f"{excerpt(unit)} is no unit; use one such as s, min, h, d, h:mm or %")
    return header._replace(unit=stated.unit, clock=stated.clock, remark=False)


def in_english(word: str) -> str:
    """What stands in for a foreign word in lower case, or else the word itself."""
    return _ENGLISH.get(word, word)


def _words(text: str) -> list[str]:
    found = _WORD.findall(text.replace("/", " per ").replace("#", " no "))
    spelled = " ".join(map(in_english, found))
    words = _PER_UNIT.sub("each", spelled).split()
    # "# id" is a header that was written as a comment; "#" and "Order #" are numbers.
    return words[1:] if text.lstrip().startswith("#") and len(words) > 1 else words


def _without_unit(words: list[str]) -> tuple[list[str], str | None]:
    """The unit that ends a title is taken off it; one that is the title's subject stays."""
    if len(words) > 1 and words[-1] in UNITS.keys() - _NO_HEADER_UNITS:
        if words[-2] == "per" and not _TIME_WORDS & {*words}:  # A rate, unlike "time / s".
            return words, None
        return words[: -2 if words[-2] in ("in", "per") else -1], UNITS[words[-1]]
    for word, after in zip(words, [*words[1:], ""], strict=False):
        plural = len(word) > 1 and word.endswith(("s", "en", "tage")) and word != "us"
        if word in UNITS and (
            plural or after in ("each", "per") or words in (["s"], ["sec"], ["h"])
        ):
            return words, UNITS[word]
    return words, None


def fold(name: str) -> str:
    """A name without what differs by how it was typed: case, spacing, width, a full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def key(title: str) -> str:
    """A title without its case, punctuation and unit: "Run time (s)" is "runtime"."""
    return parse_header(title).key


def as_typed(title: str) -> str:
    """A title as it can stand in an option, without the marks that separate titles there."""
    return " ".join(re.sub("[,=]", " ", title).split())
