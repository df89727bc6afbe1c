"""The runs of a plan, and the small models that a checker searches in its place."""

from veriplan.model._expand import expand, normal, variable_tasks
from veriplan.model._graph import Test
from veriplan.model._meter import GaveUpError, Meter
from veriplan.model._model import Model
from veriplan.model._outcomes import endings
from veriplan.model._reduce import Obligation, branching, decide, obligations
from veriplan.model._run import IllegalStepError, Run
from veriplan.model._shape import Question, Shape

__all__ = [
    "GaveUpError",
    "IllegalStepError",
    "Meter",
    "Model",
    "Obligation",
    "Question",
    "Run",
    "Shape",
    "Test",
    "branching",
    "decide",
    "endings",
    "expand",
    "normal",
    "obligations",
    "variable_tasks",
]
