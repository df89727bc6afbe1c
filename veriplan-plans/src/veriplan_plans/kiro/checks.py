"""Where a Kiro feature contradicts itself."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from veriplan import Finding, Plan, Trial
from veriplan.model import Model
from veriplan.wording import listing
from veriplan_plans.features.clashes import clashes, clashing, dependencies, unmarking
from veriplan_plans.features.rules import UNKNOWN_REQUIREMENT, open_subtasks, uncited
from veriplan_plans.features.tasks import passages
from veriplan_plans.kiro.ids import Citation, citations
from veriplan_plans.kiro.marks import is_optional
from veriplan_plans.kiro.waves import wave_of
from veriplan_plans.sentences.opaque import hide_code


def findings(model: Model, trial: Trial) -> Iterator[Finding]:
    plan = model.plan
    yield from clashes(model, planned_clashes(model), partial(_parting, model, trial))
    yield from dependencies(plan)
    yield from open_subtasks(plan, is_optional)
    if any(" " not in each.title for each in plan.requirements) and not plan.change.errors:
        yield from _citations(plan)


def planned_clashes(model: Model) -> dict[tuple[int, ...], list[str]]:
    """Leave out the tasks that are in no wave: the graph does not say that they run with any."""
    waves = wave_of(model.plan)
    found = clashing(model).items()
    kept = ((tuple(at for at in group if at in waves or not waves), it) for group, it in found)
    return {group: files for group, files in kept if group[1:]}


def _parting(model: Model, trial: Trial, group: Sequence[int]) -> str:
    if not wave_of(model.plan):
        return unmarking(model, trial, group)
    later = [model.plan.tasks[at].label for at in group[1:]]
    return f"Move {listing(later)} to {'waves of their' if later[1:] else 'a wave of its'} own."


def _citations(plan: Plan) -> Iterator[Finding]:
    titles = [each.title for each in plan.requirements if " " not in each.title]
    cited: set[str] = set()
    for task in plan.tasks:
        for passage in passages(task):
            unknown: dict[str, int] = {}
            for citation in citations(hide_code(passage.text)):
                cited.update(citation.among(titles))
                for end in filter(None, (citation.first, citation.last)):
                    if _is_unknown(end, titles):
                        unknown.setdefault(end, citation.offset)
            if unknown:
                yield UNKNOWN_REQUIREMENT.finding(
                    f"{task.label} cites {listing([*unknown])}, but {_lack(plan, min(unknown))}",
                    passage.locate(min(unknown.values())),
                    "Correct the number, or add the criterion.",
                )
    yield from uncited(plan, cited)


def _is_unknown(number: str, titles: Sequence[str]) -> bool:
    """A number with letters that no criterion has, such as NFR2, names some other kind of thing."""
    kinds = {re.split(r"\d", title)[0] for title in titles}
    whole = number.rstrip("abcdefgh")
    found = Citation(number, None, 0).among(titles) or Citation(whole, None, 0).among(titles)
    return re.split(r"\d", number)[0] in kinds and not found


def _lack(plan: Plan, number: str) -> str:
    """Say where the criteria end that a number overshoots."""
    parent = number.partition(".")[0]
    numbered = [each for each in plan.requirements if " " not in each.title]
    siblings = [each for each in numbered if each.title.startswith(f"{parent}.")]
    last = (siblings or numbered)[-1]
    place = f"{last.location.file.rpartition('/')[2]}:{last.location.line}"
    if siblings:
        return f"Requirement {parent} ends with {last.title} ({place})"
    return f"no Requirement {parent} has criteria; the last is {last.title} ({place})"
