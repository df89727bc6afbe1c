"""The text and JSON reports."""

from __future__ import annotations

import json

from veriplan._data.finding import Rule
from veriplan._data.report import Report, Style
from veriplan._report.data import as_data
from veriplan._report.text import as_text
from veriplan.hookspecs import hookimpl


@hookimpl
def veriplan_formats() -> list[str]:
    return ["text", "json"]


@hookimpl(trylast=True)
def veriplan_report(report: Report, format: str, style: Style) -> str | None:  # noqa: A002
    if format == "json":
        data = as_data(report, verbose=style.verbose)
        return json.dumps(data, indent=2 if style.verbose else None) + "\n"
    return as_text(report, style) if format == "text" else None


@hookimpl(tryfirst=True)
def veriplan_rules() -> list[Rule]:
    from veriplan._report.rules import RULES  # noqa: PLC0415

    return list(RULES)
