"""Units of time, and how people spell them."""

from schedkit.support.errors import InputError

_SPELLINGS = {
    "ns": "ns nsec nanos nanosecond nanoseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "s": "s sec secs second seconds sek sekunde sekunden seconde secondes segundo segundos",
    "min": "m min mins minute minutes minuten minuto minutos",
    "h": "h hr hrs hour hours manhours std stunde stunden heure heures hora horas",
    "d": "d day days workdays mandays tag tage jour jours día días dias",
    "w": "w wk wks week weeks woche wochen semaine semaines semana semanas",
    "mo": "mo mon mons month months",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
"""Each spelling, in lower case, with the symbol of its unit."""

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
"""The units of a fixed length. A day or a week of work is as long as its shifts."""


def longest(units: set[str]) -> str:
    """The longest of these units."""
    return max(units, key=list(_SPELLINGS).index)


def ratio(unit: str, target: str, seconds: dict[str, float]) -> float:
    """How many of `target` make one `unit`, given the length of each known unit in seconds."""
    if unit == target:
        return 1.0
    if unit in seconds and target in seconds:
        return seconds[unit] / seconds[target]
    way_out = (
        "" if "mo" in (unit, target) else ", or give the working day, as in --shift 08:00-16:00"
    )
    raise InputError(
        f"times in {unit} beside times in {target} are ambiguous; use one unit{way_out}"
    )
