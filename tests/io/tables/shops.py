"""A shop's tables from short texts, for the tests of reading."""

import io

import pytest
import xlsxwriter

import schedkit as sk

MONDAY = {"start": "2027-01-04", "shift": "08:00-16:00"}


def table(text):
    """An open file in which " / " stood for a line's end."""
    return io.StringIO(text.replace(" / ", "\n") + "\n")


def book(**sheets):
    """The bytes of a workbook with such a text, split at its commas, on each sheet."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_numbers": True}) as workbook:
        for name, text in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row, line in enumerate(text.split(" / ")):
                sheet.write_row(row, 0, line.split(","))
    return content.getvalue()


def read(orders, crew="Name / Ann / Bob", **options):
    def opened(given):
        if isinstance(given, bytes):
            return io.BytesIO(given)
        return table(given) if isinstance(given, str) else given

    return sk.read(opened(orders), opened(crew), **MONDAY | options)


def questions(*tables, **options):
    with pytest.raises(sk.QuestionError) as asked:
        read(*tables, **options)
    return asked.value.questions


def answered(*tables, choices, **options):
    """The problem after one round, in which each question gets the answer at its index."""
    for question, choice in zip(questions(*tables, **options), choices, strict=True):
        options = question.answers[choice].added_to(options)
    return read(*tables, **options)


def hours(problem):
    """The work in all, in hours."""
    seconds = problem.calendar.week.seconds[problem.calendar.unit]
    return pytest.approx(problem.duration_table.min(axis=1).sum() * seconds / 3600)
