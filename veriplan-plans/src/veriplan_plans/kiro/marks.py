"""What Kiro says of a task beyond its number: that it is optional, or a checkpoint."""

from __future__ import annotations

from veriplan import Task
from veriplan_plans.sentences.patterns import lazy

_OPTIONAL = lazy(r"\*(?:\s|(?=\d[^*]*$)|\*\*)|[\d.]+\\?\*(?!\*)|[\d.]+ +\\?\* ")
_SAYS_OPTIONAL = lazy(
    r"(?i)[(\[（](?:optional|opcional|可选|可選|任意|オプション|선택)[)\]）]|^optional:"
)
_CHECKPOINT = lazy(
    r"(?i)[\W_]*(?:\w+ )?(?:checkpoint|punto de control"
    r"|最?[终終]?[检檢]查[点點]|(?:最終)?チェックポイント)"
    r"[*_]*(?:\s*[-–—:：(（]|\s*\d|\s*$)"
)


def is_optional(task: Task) -> bool:
    starred = task.source and _OPTIONAL.match(task.source.text)
    return bool(starred or _SAYS_OPTIONAL.search(task.text))


def is_checkpoint(task: Task) -> bool:
    return not task.subtasks and bool(_CHECKPOINT.match(task.text))
