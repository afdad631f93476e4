"""A workbook with a shop's three sheets and example rows, to fill in."""

import datetime

from schedkit.report.table import Table, columns_from_rows


def template_sheets(start: datetime.date) -> list[Table]:
    """Orders, Crew and Products, with dates in the days after `start`."""

    def day(later: int) -> datetime.date:
        return start + datetime.timedelta(days=later)

    sheets: dict[str, list[list[object]]] = {
        "Orders": [
            ["Order", "Customer", "Product", "Qty", "Done", "Due date", "Status", "Worker"],
            ["A-1", "Mill Hotel", "chair", 12, 4, day(2), "open", None],
            ["A-2", "Harbour Inn", "table", 4, None, day(3), "open", None],
            ["A-3", "School", "chair", 10, None, day(4), "open", None],
            ["A-4", "Library", "shelf", 6, None, day(4), "open", "Ann; Cleo"],
            ["A-5", "School", "table", 2, None, day(-3), "done", None],
        ],
        "Crew": [
            ["Name", "Hours", "Days", "Away", "Skills"],
            ["Ann", "08:00-16:00", "mon-fri", None, None],
            ["Bob", "08:00-16:00", "mon-thu", f"{day(7)}..{day(11)}", "cut; assemble"],
            ["Cleo", "08:00-12:00", "mon-fri", None, "assemble; finish"],
        ],
        "Products": [
            ["Product", "Step", "Operation", "Time per unit (h)", "Set-up (h)"],
            ["chair", 1, "cut", 0.5, 0.5],
            ["chair", 2, "assemble", 0.75, None],
            ["chair", 3, "finish", 0.25, None],
            ["table", 1, "cut", 1, 1],
            ["table", 2, "assemble", 2, None],
            ["table", 3, "finish", 1, None],
            ["shelf", 1, "assemble", 1.5, 0.5],
        ],
    }
    return [
        Table(name, columns_from_rows([*map(str, rows[0])], rows[1:]))
        for name, rows in sheets.items()
    ]
