"""Importing code that may be absent, or that logs as it loads."""

import logging
import warnings
from importlib import import_module
from types import ModuleType


def import_quietly(name: str) -> ModuleType:
    """Import a module of AIF360, which would otherwise install a root log handler and warn."""
    root, placeholder = logging.getLogger(), logging.NullHandler()
    root.addHandler(placeholder)
    try:
        with warnings.catch_warnings(action="ignore"):
            return import_module(name)
    finally:
        root.removeHandler(placeholder)


def import_extra(name: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(
            f'This method needs {error.name or name}: run pip install ".[{extra}]" in a clone.'
        ) from error
