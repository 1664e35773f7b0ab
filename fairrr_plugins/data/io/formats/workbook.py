"""Excel and OpenDocument workbooks. All are written as xlsx."""

import fnmatch
import io
import re
import zipfile
from dataclasses import dataclass, replace
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.cell import coordinate_to_tuple
from python_calamine import CalamineWorkbook, SheetTypeEnum

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import cell_text
from fairrr_plugins.data.io.layout import Layout, read_grid
from fairrr_plugins.data.names import listed, suggestion
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import Edit, Table

_CORNER = re.compile(r'<dimension ref="[A-Z]+\d+:([A-Z]{1,3}\d+)"')


def read(data: bytes, options: ReadOptions, limit: int | None) -> Table:
    """Read one sheet: the one named, else the largest."""
    _check_size(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = _worksheets(book)
    wanted = names if options.sheet is None else [_find_sheet(str(options.sheet), names)]
    sheet = max(map(book.get_sheet_by_name, wanted), key=lambda each: each.height * each.width)
    limits.check_shape(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    records = ((number, list(map(cell_text, row))) for number, row in enumerate(rows, 1))
    table, layout = read_grid(records, replace(options, sheet=sheet.name), limit)
    notes = table.notes
    if len(wanted) > 1:
        notes = (f"Read sheet {sheet.name!r} of {listed(names)} (--sheet changes that).", *notes)
    return replace(table, notes=notes, origin=_Workbook(data, sheet.name, layout))


def _check_size(data: bytes) -> None:
    limits.check_workbook_bytes(len(data))
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            # A sheet is loaded as a full rectangle, so one far-off cell can exhaust memory.
            with archive.open(name) as part:
                corner = _CORNER.search(part.read(4096).decode("ascii", "ignore"))
            if corner:
                limits.check_sheet(corner[1], *coordinate_to_tuple(corner[1]))


def _is_xlsx(data: bytes) -> bool:
    return data.startswith(b"PK") and zipfile.Path(io.BytesIO(data), "xl/workbook.xml").exists()


def _worksheets(book: CalamineWorkbook) -> list[str]:
    return [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _find_sheet(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise ValueError(
        f"--sheet: there is no sheet {wanted!r}.{suggestion(wanted, names)} "
        f"The sheets are {listed(names, 25)}."
    )


def _put(sheet: Any, row: int, column: int, value: Any) -> None:
    cell = sheet.cell(int(row), int(column) + 1)
    cell.value = None if pd.isna(value) else value
    if isinstance(value, str):
        cell.data_type = "s"  # openpyxl would make a formula of "=1+1"


@dataclass(frozen=True)
class _Workbook:
    data: bytes
    sheet: str
    layout: Layout

    def suffixes(self) -> tuple[str, ...]:
        return (".xlsx",)

    def losses(self, suffix: str, private: bool) -> list[str]:
        return []

    def render(self, edit: Edit, suffix: str) -> bytes:
        book = self._load()
        sheet, rows = book[self.sheet], self.layout.rows
        label = int(self.layout.columns[edit.position])
        values = [
            change.value
            if change.model is None
            else sheet.cell(int(rows[change.model]), label + 1).value
            for change in edit.changes
        ]
        for change, value in zip(edit.changes, values, strict=True):
            for row in rows[change.rows]:
                _put(sheet, row, label, value)
        for column, (name, cells) in enumerate(edit.added.items(), self.layout.columns[-1] + 1):
            if self.layout.header is not None:
                _put(sheet, self.layout.header, column, name)
            for row, value in zip(rows, cells, strict=True):
                _put(sheet, row, column, value)
        buffer = io.BytesIO()
        book.save(buffer)
        return buffer.getvalue()

    def _load(self) -> Any:
        if _is_xlsx(self.data):
            # openpyxl keeps a formula or its value, not both, and other programs read the value.
            return openpyxl.load_workbook(io.BytesIO(self.data), data_only=True)
        source, book = CalamineWorkbook.from_filelike(io.BytesIO(self.data)), openpyxl.Workbook()
        book.remove(book.active)
        for name in _worksheets(source):
            sheet = book.create_sheet(name)
            rows = source.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for number, row in enumerate(rows, 1):
                for column, value in enumerate(row):
                    if isinstance(value, str):
                        value = ILLEGAL_CHARACTERS_RE.sub("", value)
                    if value != "":
                        _put(sheet, number, column, value)
        return book
