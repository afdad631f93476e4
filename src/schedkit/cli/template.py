"""`schedkit template`."""

import datetime
from pathlib import Path
from typing import Annotated

from schedkit.cli import terminal
from schedkit.cli.options import option
from schedkit.report.template import template_sheets
from schedkit.report.workbook import write_workbook
from schedkit.support.errors import InputError
from schedkit.support.files import replacing
from schedkit.support.questions import quoted


def template(
    file: Annotated[Path, option("The workbook to write, such as shop.xlsx.")],
    /,
    *,
    start: Annotated[
        datetime.date | None,
        option("The first day of the examples. By default next Monday.", "Dates"),
    ] = None,
) -> None:
    """Write a workbook with sheets for orders, crew and products, and example rows that plan.

    Example:
      schedkit template shop.xlsx
    """
    if file.suffix.lower() != ".xlsx":
        raise InputError(f"{file}: the template is a workbook, so its name must end in .xlsx")
    if file.exists():
        raise InputError(f"{file} exists, and is not overwritten; choose another name")
    today = datetime.date.today()
    start = start or today + datetime.timedelta(days=7 - today.weekday())
    with replacing(file) as scratch:
        write_workbook(template_sheets(start), scratch)
    command = quoted(["schedkit", "solve", str(file), "--start", str(start), "-o", "plan.xlsx"])
    terminal.say(f"Replace the example rows with your own, and plan with: {command}")
