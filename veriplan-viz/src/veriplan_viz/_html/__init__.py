"""The HTML report: one file that works offline and fetches nothing."""

from veriplan_viz._html.fill import render

__all__ = ["render"]
