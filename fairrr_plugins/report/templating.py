"""Filling the templates of the report and the scripts."""

from typing import Any


def render(name: str, /, **values: Any) -> str:
    """Fill a template. HTML is escaped throughout; in scripts, values go through `literal`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = _literal
    return environment.get_template(name).render(values)


def _literal(value: Any) -> str:
    return repr(value.item() if hasattr(value, "item") else value)
