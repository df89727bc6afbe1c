"""The HTML report: one file that works offline and fetches nothing.

The templates are filled so that a plan's text stays text.
"""

from __future__ import annotations

import hashlib
import re
from base64 import b64encode
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import veriplan
from veriplan.logic import show
from veriplan.wording import counted
from veriplan_trace.status.changes import is_archived
from veriplan_viz._html.page import Page, verdict_of

_LONGEST_TEXT = 1000
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def render(report: veriplan.Report, style: veriplan.Style, *, pictures_first: bool = False) -> str:
    """Write a report as one page. A verbose style lifts the limits on its lists and texts."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=partial(_readable, whole=style.verbose),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    prose = partial(_prose, whole=style.verbose)
    environment.filters.update(
        counted=counted, formula=show, digest=_digest, prose=prose, cut=_cut, verdict=verdict_of
    )
    environment.globals.update(
        headline=veriplan.headline, is_archived=is_archived, version=veriplan.__version__
    )
    return environment.get_template("report.html").render(
        page=Page(report, whole=style.verbose),
        pictures_first=pictures_first,
        notes=style.notes,
        css=_asset("report.css"),
        js=_asset("report.js"),
    )


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    """Name an inline style or script, as a Content-Security-Policy does."""
    return "sha256-" + b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _readable(value: object, *, whole: bool) -> object:
    """Prepare each value that a template prints. Escaping comes after this."""
    if isinstance(value, int):
        return f"{value:,}"
    if hasattr(value, "__html__"):
        return value
    return _printable(str(value), whole=whole)


def _prose(text: str, *, whole: bool) -> Markup:
    """Set code spans as code. No other Markdown is read."""
    pieces = _CODE_SPAN.split(_printable(text, whole=whole))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(each) if at % 2 else each for at, each in enumerate(pieces))


def _cut(text: str, most: int) -> str:
    """Shorten a text. A code span that the cut falls in is closed."""
    if len(text) <= most:
        return text
    end = most - 2
    inside = any(each.start() < end < each.end() for each in _CODE_SPAN.finditer(text))
    return f"{text[:end]}…{'`' * inside}"


def _printable(text: str, *, whole: bool) -> str:
    text = text if whole else _cut(text, _LONGEST_TEXT)
    lines = (veriplan.printable(line.expandtabs(4)) for line in text.split("\n"))
    return "\n".join(lines).encode(errors="backslashreplace").decode()
