"""From a formula block to statements, one for each line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan import Passage, Ref, Refusal, Statement
from veriplan.logic import names_in
from veriplan_plans.sentences.formulas import FormulaError, read_formula
from veriplan_plans.sentences.patterns import lazy

_LINE = lazy(r"^(?:(?!#|//).)+", re.MULTILINE)


def read_block(source: Passage, logic: str) -> Iterator[Statement]:
    """Read each line up to any `#` or `//` comment. An empty block must not pass unnoticed."""
    lines = [source.cut(*found.span()) for found in _LINE.finditer(source.text) if found[0].strip()]
    if not lines:
        refusal = Refusal(f"this {logic} block has no formula", "Write one on each line.")
        yield Statement(f"```{logic}", source.location, temporal=True, refusal=refusal)
    for line in lines:
        try:
            formula = read_formula(line.text, logic)
        except FormulaError as error:
            place = line.locate(error.offset)
            reason = f"column {place.column}: {error.reason}"
            refusal = Refusal(reason, error.fix, location=place)
            yield Statement(line.text, line.location, temporal=True, refusal=refusal)
        else:
            mentions = tuple(map(Ref, names_in(formula)))
            yield Statement(
                line.text, line.location, formula=formula, mentions=mentions, temporal=True
            )
