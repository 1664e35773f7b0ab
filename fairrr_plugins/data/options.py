"""What a user says about a table. The entries are in `fairrr_plugins.options`."""

from typing import Literal

from fairrr_plugins.options import Choice, ReadOptions, parse

__all__ = ["Choice", "Header", "ReadOptions", "parse_cut", "parse_header"]

Header = int | Literal["auto"] | None


def parse_header(text: str) -> Header:
    return parse("header", text or "auto")


def parse_cut(text: str) -> tuple[str, float]:
    return parse("cuts", text)[0]
