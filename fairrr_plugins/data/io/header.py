"""Finding the row of column names among the first rows of a sheet or a text file."""

import re
from itertools import compress, pairwise
from statistics import median

from fairrr_plugins.data.values import is_missing_mark, looks_numeric
from fairrr_plugins.options import spell

SAMPLE_ROWS = 200
HEADING_ROWS = 40
_FEW_ROWS = 20

Row = list[str]


class _Sample:
    """The first rows, and what their columns usually hold."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        body = rows[min(len(rows) // 2, HEADING_ROWS) :]
        columns = [
            [cell for cell in column if not is_missing_mark(cell)]
            for column in zip(*body, strict=True)
        ]
        self.filled = median(sum(map(bool, row)) for row in body)
        self.numeric = [sum(map(looks_numeric, cells)) > 0.7 * len(cells) for cells in columns]
        self.repeating = [0 < len(set(cells)) <= len(cells) / 3 for cells in columns]

    def votes(self, at: int) -> tuple[int, int, int, int]:
        """Numbers and words in numeric columns; known and new values in repeating ones."""
        row = self.rows[at]
        later = [other for other in self.rows[at + 1 :] if other != row]
        numbers = words = known = new = 0
        for place, cell in enumerate(row):
            if is_missing_mark(cell):
                continue
            if self.numeric[place]:
                numbers += looks_numeric(cell)
                words += not looks_numeric(cell)
            # Among a few rows, a value that recurs says much and a new one says nothing.
            few = len(later) < _FEW_ROWS
            if self.repeating[place] or few:
                recurs = any(other[place] == cell for other in later)
                known += recurs
                new += not (recurs or few)
        return numbers, words, known, new

    def is_title(self, at: int) -> bool:
        numbers, _, known, _ = self.votes(at)
        return 2 * sum(map(bool, self.rows[at])) <= self.filled and max(numbers, known) < 2

    def is_wordy(self, at: int, most_known: int = 1) -> bool:
        """Words or dashes stand where the table has numbers, so this row cannot be data."""
        numbers, words, known, _ = self.votes(at)
        if known > most_known or (numbers and not most_known):
            return False
        dashes = sum(cell == "-" for cell in compress(self.rows[at], self.numeric))
        return words > numbers + known or (dashes > 1 and numbers + known == 0)


def _is_codes(row: Row) -> bool:
    """Whether a row only counts its columns, as in `X1, X2, X3` or `A, B, C`."""
    matches = [re.fullmatch(r"[^\d]{0,9}?(\d{1,4})|([A-Z])", cell) for cell in row]
    places = [int(match[1]) if match[1] else ord(match[2]) for match in matches if match]
    steps = sum(after - before == 1 for before, after in pairwise(places))
    return steps >= max(3, 0.7 * (len(row) - 1))


def find_header(
    rows: list[Row], numbers: list[int], header: int | str | None
) -> tuple[int | None, int]:
    """The position among `rows` of the header, if any, and of the first row of data.

    `rows` are not empty and equally long; `numbers` are their row numbers in the file.
    """
    sample = _Sample(rows)
    last = min(len(rows), HEADING_ROWS)
    if isinstance(header, int):
        if header not in numbers:
            raise ValueError(f"{spell('header', header)}: that row is empty or past the end.")
        at = numbers.index(header)
        # The data start below it, unless that row has no number and no value of any later row.
        has_units = at + 2 < len(rows) and sample.is_wordy(at + 1, most_known=0)
        return at, at + 1 + has_units
    first = next((at for at in range(last) if not sample.is_title(at)), 0)
    candidates = [] if header is None else _candidates(sample, first, last)
    if not candidates:
        # With no names between, a sparse row that shares a value with later rows is data.
        return None, next((at for at in range(first) if sample.votes(at)[2]), first)
    return _best(candidates, rows, numbers), candidates[-1] + 1


def _candidates(sample: _Sample, first: int, last: int) -> list[int]:
    """The rows above the data that might name the columns."""
    codes = _is_codes(sample.rows[first])
    numbers, words, known, new = sample.votes(first)
    if not codes and numbers + known > 0 and known >= max(words, new):
        return []
    found = [first]
    for at in range(first + 1, min(last, len(sample.rows) - 1)):
        numbers, _, known, new = sample.votes(at)
        if sample.is_wordy(at) or (codes and at == first + 1 and new and not numbers + known):
            found.append(at)
        elif not sample.is_title(at):
            break
    return found


def _best(candidates: list[int], rows: list[Row], numbers: list[int]) -> int:
    """Names differ from each other, where units and the names of sections repeat."""
    named = [at for at in candidates if not _is_codes(rows[at])] or candidates
    variety = {at: len(set(rows[at]) - {""}) for at in named}
    best = [at for at in named if variety[at] == max(variety.values())]
    if rows[best[0]] != rows[best[-1]]:
        one, other = numbers[best[0]], numbers[best[-1]]
        raise ValueError(
            f"Rows {one} and {other} both look like column names. "
            f"Say which, with {spell('header', one)} or {spell('header', other)}."
        )
    return best[0]
