"""The runs of a plan. The small models that a checker searches are in `reductions`."""

from veriplan.model._expand import ComparisonError, expand, normal, sides, variable_tasks
from veriplan.model._graph import Guard, postorder
from veriplan.model._meter import GaveUpError, Meter
from veriplan.model._model import IllegalStepError, Model, Run
from veriplan.model._outcomes import endings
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
    "endings",
    "expand",
    "normal",
    "postorder",
    "sides",
    "variable_tasks",
]
