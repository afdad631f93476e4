"""The titles and the cells that plainly say nothing about a plan."""

import re

from schedkit.io.tables.column import Column
from schedkit.io.tables.dates import is_date
from schedkit.io.tables.headers import Header, key

_ORDINARY = """priority prio rank notes note comment comments status state price cost costs budget
    revenue customer client version colour color rating level stage phase sprint year month floor
    room retries attempts errors failures cpus cores gpus threads memory percent complete progress
    stock paid phone age points"""
MONEY = """price prices cost costs value revenue margin profit discount tax vat currency wage wages
    salary pay fee budget invoice deposit billable subtotal charge amount preis kosten
    lohn betrag prix montant precio importe"""
_PEOPLE = """customer client buyer contact salesperson sales rep supplier vendor manager supervisor
    phone telephone tel mobile cell fax email mail address street city town postcode zip postal
    country birthday birth dob born age gender badge payroll emergency initials nickname surname
    kunde telefon téléphone courriel cliente teléfono correo"""
REMARKS = """note notes comment comments remark remarks description desc details instructions memo
    bemerkung beschreibung"""
_REFERENCES = "reference ref po drawing revision rev barcode url link photo locker ext extension"
_LOOKS = "colour color size dimensions length width height depth thickness uom brand season farbe"
_HARMLESS = {*MONEY.split(), *_PEOPLE.split(), *_LOOKS.split()}
_HARMLESS |= {*REMARKS.split(), *_REFERENCES.split()}
# These may stand beside a harmless word. Any other could change what the title is about.
_FILLERS = """no nr number id code name unit each per hour hourly total net gross order line item
    product part job of e home work date list selling material labour labor account
    delivery shipping billing incl excl ht ttc paid"""
_PHRASES = """order date, date ordered, ordered on, order placed, po date, posting date, created,
    created on, created at, created by, date created, creation date, entered, entered by, received,
    date received, received date, received on, modified, last modified, updated, last updated,
    booked, bestelldatum, auftragsdatum, date de commande, fecha de pedido,
    hired, hire date, date hired, joined, date joined,
    date of joining, hourly rate, rate per hour, day rate, pay rate, role, job title, title,
    position, department, team, employee id, employee no, employee number, staff id, staff no,
    clock no, first name, last name, personalnummer, years of service, years of experience, years"""
_HARMLESS_KEYS = {key(phrase) for phrase in _PHRASES.split(",")}
_PRICES = {(word,) for word in ("price", "cost", "fee", "wage", "salary", "tax", "discount")}
_SHADES = {(word,) for word in ("colour", "color", "size", "brand")}
_PAST = {"birth", "birthday", "born", "dob", "invoice"}
_CURRENCY = re.compile(r"[$€£¥₹]|\b(usd|eur|gbp|chf)\b", re.IGNORECASE)

FINISHED = re.compile(
    r"done|complete|completed|finished|closed|shipped|delivered|dispatched|invoiced|cancell?ed|void|"
    r"(on )?hold|blocked|fertig|erledigt|storniert|geliefert|terminée?|annulée?|livrée?|terminado|"
    r"cancelado|entregado"
)
"""Cells that take a row out of the work."""
# A flag, a state, a rank, a number with or without a unit, or a time in words.
_NO_DESCRIPTION = re.compile(
    r".|yes|no|true|false|ja|nein|oui|non|s[ií]|ok|open|pending|started|wip|in progress|waiting.*|"
    r"awaiting.*|urgent|rush|asap|high|low|[-+~<>]?[.,]?\d.*|today|tomorrow|(next|this|after) .*|"
    r"(k?w|wk|cw|week) ?\d.*|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b.*|"
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d.*|am|pm|morning|afternoon|night"
)
_SHEETS = """notes readme info about help instructions cover legend summary customers clients
    contacts prices pricelist suppliers changelog"""


def is_harmless_sheet(name: str) -> bool:
    """Whether a sheet's name is a known one, such as Notes or Prices."""
    return key(name) in _SHEETS.split()


def is_ordinary(header: Header) -> bool:
    """Whether a title has a word that plain job lists often have, and their plans do not use."""
    return not set(_ORDINARY.split()).isdisjoint(header.words)


def has_harmless_title(column: Column) -> bool:
    """Whether the whole title is a known one, such as a price, a phone or an order date."""
    header = column.header
    if header.key in _HARMLESS_KEYS or is_money(column):
        return True
    if "years" in column.title.lower() and "experience" in header.words:
        return True
    words = set(header.words)
    if header.unit is not None or (column.mostly(is_date) and words.isdisjoint(_PAST)):
        return False  # "Size (h)" is a time, and "Customer date" may be when it is due.
    if header.words[-1:] in _PRICES or (header.words[-1:] in _SHADES and not _has_digits(column)):
        return True  # Whatever it is the price or the colour of.
    return bool(words & _HARMLESS) and words - _HARMLESS <= set(_FILLERS.split())


def _has_digits(column: Column) -> bool:
    return any(re.search(r"\d", text) for text in column.sample)


def is_money(column: Column) -> bool:
    """Whether the title or the cells name a currency."""
    return bool(_CURRENCY.search(column.title)) or column.mostly(_CURRENCY.search)


def is_description(column: Column) -> bool:
    """Whether the cells are words that describe, unlike numbers, dates, flags and marks."""
    is_a_mark = len(column.values_seen) == 1 and column.has_blanks
    return not (is_a_mark or any(map(_NO_DESCRIPTION.fullmatch, column.values_seen)))
