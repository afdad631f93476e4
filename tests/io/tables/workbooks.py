"""Small workbooks for the tests of reading."""

import io

import xlsxwriter


def workbook(*rows, formats=None, change=lambda sheet: None):
    """The bytes of one sheet. `formats` gives the number format of cells such as "B2"."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                form = (formats or {}).get(f"{'ABCDEFGH'[column]}{line + 1}")
                sheet.write(line, column, cell, form and book.add_format({"num_format": form}))
        change(sheet)
    return content.getvalue()
