"""The runs of a plan."""

from veriplan.model._expand import ComparisonError, expand, sides, variable_tasks
from veriplan.model._graph import Guard, postorder, success_guards
from veriplan.model._meter import GaveUpError, Meter
from veriplan.model._model import IllegalStepError, Model, Run
from veriplan.model._variables import Variables, change_settings

__all__ = [
    "ComparisonError",
    "GaveUpError",
    "Guard",
    "IllegalStepError",
    "Meter",
    "Model",
    "Run",
    "Variables",
    "change_settings",
    "expand",
    "postorder",
    "sides",
    "success_guards",
    "variable_tasks",
]
