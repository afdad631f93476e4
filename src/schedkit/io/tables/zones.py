"""Time zones, as cells and options write them."""

import datetime
import re
import zoneinfo

from schedkit.support.errors import InputError, excerpt

_OFFSET = r"z|utc|gmt|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?"
_ZONE = re.compile(_OFFSET, re.IGNORECASE)
_ZONED = re.compile(
    rf"(?P<rest>.*:\d\d(?:[.,]\d+)?(?: ?[ap]m)?|\d{{4}}-\d\d-\d\d(?=[z+]|-\d\d:)) ?(?:{_OFFSET})",
    re.IGNORECASE,
)


def zone_from(zone: str | datetime.tzinfo) -> datetime.tzinfo:
    """A zone, from itself, from a name such as "Europe/Berlin" or from "+01:00"."""
    if isinstance(zone, datetime.tzinfo):
        return zone
    if found := _ZONE.fullmatch(name := str(zone).strip()):
        return _fixed(found)
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"--zone: {excerpt(name)} is no known time zone, such as Europe/Berlin, UTC or +01:00"
        ) from None


def split_zone(text: str) -> tuple[str, datetime.tzinfo | None]:
    """A date without the "Z", "UTC" or "+01:00" that ends it, and that zone."""
    found = _ZONED.fullmatch(text)
    return (found["rest"], _fixed(found)) if found else (text, None)


def _fixed(found: re.Match[str]) -> datetime.tzinfo:
    offset = datetime.timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return datetime.timezone(-offset if found["sign"] == "-" else offset)
