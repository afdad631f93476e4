"""A learning curve that follows observed times."""

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve
from schedkit.curves.fitting.log import read_log
from schedkit.curves.fitting.timings import Timings, timings_from
from schedkit.io.options import SourceOptions
from schedkit.io.tables.options import TableOptions
from schedkit.support.arrays import FloatArray, Numbers
from schedkit.support.errors import InputError
from schedkit.support.files import PathLike, file_errors, read_bytes


@attrs.frozen(init=False)
class MeasuredCurve(LearningCurve):
    """A curve that follows timings, from a list or a file.

    f(v) is the time at position v divided by the first time, so it may rise as well as fall.
    Repeated positions are averaged and gaps interpolated. The earliest position counts as 1, and
    the last time is held beyond the data.

    Args:
        times: The timings. Give either these or `file`.
        positions: The position of each of `times`. By default 1, 2 and so on.
        file: A log of timings as `fit` reads it, but without quantities or several families.
        column, position: The titles of the file's columns of times and of positions.
        decimal: The file's decimal mark (point or comma), if its numbers leave that open.
        sheet: The sheet, if the file is a workbook that has several.
    """

    times: tuple[float, ...] = ()
    positions: tuple[float, ...] | None = None
    file: str | None = attrs.field(default=None, eq=False)
    column: str | None = attrs.field(default=None, eq=False)
    position: str | None = attrs.field(default=None, eq=False)
    decimal: str | None = attrs.field(default=None, eq=False)
    sheet: str | None = attrs.field(default=None, eq=False)

    def __init__(
        self,
        times: Numbers = (),
        positions: Numbers | None = None,
        *,
        file: PathLike | None = None,
        column: str | None = None,
        position: str | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
    ) -> None:
        if (file is None) == (np.size(times) == 0):
            raise InputError("a measured curve takes times or a file, as in measured:file=t.csv")
        if file is None:
            timings = timings_from(times, positions)
        else:
            columns = {} if position is None else {"position": position}
            options = SourceOptions(column=column, columns=columns, decimal=decimal, sheet=sheet)
            timings = _read(file, TableOptions.of(options))
        at, means, _ = timings.averaged()
        at = at - at[0] + 1
        if means[0] == 0:
            raise InputError("the first timing is 0, so the others cannot be divided by it")
        self.__attrs_init__(
            tuple(means.tolist()),
            None if at[-1] == len(at) else tuple(at.tolist()),
            None if file is None else str(file),
            column,
            position,
            decimal,
            sheet,
        )

    @property
    def derived_settings(self) -> tuple[str, ...]:
        """The settings that its spec leaves out, since they come from its file."""
        return ("times", "positions") if self.file else ()

    def factors(self, n: int) -> FloatArray:
        return self.formula(np.arange(1.0, n + 1))

    def formula(self, positions: FloatArray) -> FloatArray:
        factors: FloatArray = np.interp(positions, self.knots(1), self.times) / self.times[0]
        return factors

    def knots(self, last: float) -> FloatArray:
        return np.array(self.positions or range(1, len(self.times) + 1), np.float64)


def _read(file: PathLike, options: TableOptions) -> Timings:
    with file_errors(file):
        log = read_log(read_bytes(file), options)
        if len(log.families.names) > 1 or (log.quantities != 1).any():
            raise InputError("one measured curve cannot follow families or quantities; use fit")
        return Timings(log.done + 1, log.times / log.sizes)
