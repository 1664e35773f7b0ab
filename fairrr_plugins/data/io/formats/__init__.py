"""The file formats, known by their suffix. Each has a module here with a `read` function."""

from pathlib import Path

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")
TEXT_FORMATS = ("delimited", "jsonl", "arff")

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ".data", ".dat"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".arff": "arff",
    ".dta": "stata",
}

SUFFIXES = (*_FORMATS, *COMPRESSIONS)


def split_name(path: Path) -> tuple[str, str, str]:
    """The stem, the format's suffix and the compression's suffix; the last two in lower case."""
    compression = path.suffix.lower() if path.suffix.lower() in COMPRESSIONS else ""
    inner = Path(path.stem if compression else path.name)
    return inner.stem, inner.suffix.lower(), compression


def format_of(path: Path) -> str:
    """The format that a file's name stands for. Any unknown suffix is delimited text."""
    return _FORMATS.get(split_name(path)[1], "delimited")
