"""How large a table may be. Past these, reading or choosing is refused at once."""

MAX_BYTES = 2**30
MAX_WORKBOOK_BYTES = 200 * 2**20
MAX_LINE_BYTES = 32 * 2**20
MAX_SHEET_ROWS = 1_048_576
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_GROUPS = 200
MAX_LABEL_VALUES = 100

_INSTEAD = "Use a sample of it, or fairrr_plugins.dask (--scheduler) for the whole table."


def check_bytes(size: int) -> None:
    """Refuse a file, or the content of a compressed one, that is too large."""
    if size > MAX_BYTES:
        raise ValueError(f"It holds more than the limit of {MAX_BYTES / 2**20:,g} MiB. {_INSTEAD}")


def check_line(size: int) -> None:
    """Refuse text with a line that is too long to be a row."""
    if size >= MAX_LINE_BYTES:
        raise ValueError(f"It has a row past the limit of {MAX_LINE_BYTES / 2**20:,g} MiB.")


def check_workbook_bytes(size: int) -> None:
    """Refuse a workbook that is too large to load whole."""
    if size > MAX_WORKBOOK_BYTES:
        raise ValueError(
            f"It is past the limit of {MAX_WORKBOOK_BYTES / 2**20:,g} MiB for a workbook. "
            "Save the sheet as CSV or Parquet."
        )


def check_sheet_rows(rows: int) -> None:
    """Refuse to write more rows than a sheet holds."""
    if rows > MAX_SHEET_ROWS:
        raise ValueError(f"A sheet holds {MAX_SHEET_ROWS:,} rows. Write CSV or Parquet instead.")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"It has at least {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, or pass the matrix to FairRR in Python."
        )
    if rows > MAX_ROWS:
        raise ValueError(f"It has more than the limit of {MAX_ROWS:,} rows. {_INSTEAD}")
    check_cells(rows * columns)


def check_cells(cells: int) -> None:
    """Refuse too many cells. Each item of a list counts as one."""
    if cells > MAX_CELLS:
        raise ValueError(f"It has more than the limit of {MAX_CELLS:,} cells. {_INSTEAD}")
