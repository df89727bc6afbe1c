"""State variables: their first values, the tasks that set them, and conditions on them."""

from veriplan._data.values import Condition, Value, read_condition, read_value
from veriplan._files.sections import written_as
from veriplan._files.yaml import YamlFile
from veriplan.model._variables import Variables, change_settings

__all__ = [
    "Condition",
    "Value",
    "Variables",
    "YamlFile",
    "change_settings",
    "read_condition",
    "read_value",
    "written_as",
]
