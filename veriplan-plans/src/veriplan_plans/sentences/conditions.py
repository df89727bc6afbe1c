"""For plugins that take a formula from their user."""

from __future__ import annotations

from veriplan import InputError
from veriplan.logic import Formula, names_in
from veriplan.model import ComparisonError, Model, expand
from veriplan_plans.sentences.formulas import FormulaError, read_state


def read_formula(text: str, model: Model) -> Formula:
    """Read and expand a line as in an `invariant` block, or raise `InputError`.

    The result is about one state, and its leaves are `Is` and `Holds`.
    """
    try:
        formula = read_state(text)
    except FormulaError as error:
        raise InputError(f"{error.reason}, at column {error.offset + 1}", error.fix) from error
    for name in names_in(formula):
        model.plan.directory.require(name)
    try:
        return expand(model, formula)
    except ComparisonError as error:
        raise InputError(error.reason, error.fix) from error
