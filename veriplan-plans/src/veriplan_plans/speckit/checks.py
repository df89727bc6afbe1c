"""Where a Spec Kit feature contradicts itself."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from veriplan import Finding, Location, Plan, Rule, Trial
from veriplan.model import Model
from veriplan.wording import listing, narrow
from veriplan_plans.features.clashes import clashes, clashing, dependencies, unmarking
from veriplan_plans.features.rules import UNKNOWN_REQUIREMENT, open_subtasks, uncited
from veriplan_plans.features.tasks import passages
from veriplan_plans.markdown.mask import mask
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.speckit.ids import cited_ids, key_of
from veriplan_plans.speckit.tasks import stories

UNANSWERED_QUESTION = Rule(
    code="unanswered-question",
    severity="warning",
    cause="A Spec Kit feature has a `[NEEDS CLARIFICATION]` left, and a task is ticked.",
    reason="The work is being built on a guess, or the answer was never written down.",
    fix="Write the answer in its place.",
    place="other",
    bad="- **FR-001**: System MUST keep logs for [NEEDS CLARIFICATION: how long?]",
    good="- **FR-001**: System MUST keep logs for 30 days",
    baseline=True,
)

_QUESTION = re.compile(r"\[NEEDS CLARIFICATION(?::(?! *specific question\])|\](?! *marker)| [-–—])")
_ABOUT_MARKERS = re.compile(r"(?i)\bmark(?:ed|ers?)?\b|\b(?:no|any|all) \[NEEDS|resolved")
_ANOTHER_FEATURE = re.compile(
    r"(?i)\b(?:spec|feature)s?[ /#-]*\d|(?<![\w-])\d{3}(?:-[a-z]|'s|[ /]FR)"
)
_STORY = re.compile(r"(?im)(?:story|\bUS|故事|ストーリー|historia(?: de usuario)?)[ -]*0*(\d+)")


def findings(model: Model, trial: Trial) -> Iterator[Finding]:
    plan = model.plan
    yield from clashes(model, clashing(model), partial(unmarking, model, trial))
    yield from dependencies(plan)
    yield from open_subtasks(plan, lambda task: "optional" in task.text.lower())
    yield from _questions(plan)
    if plan.requirements and not plan.change.errors:
        yield from _citations(plan)
        yield from _story_labels(plan)


def _questions(plan: Plan) -> Iterator[Finding]:
    if not (begun := next((task for task in plan.tasks if task.checked), None)):
        return
    for _, spec in plan.change.specs:
        lines = mask(spec).lines if "[NEEDS CLAR" in spec.text and not plan.change.errors else ()
        for number, line in enumerate(map(hide_code, lines), 1):
            found = _QUESTION.search(line)
            if found and (found[0].endswith(":") or not _ABOUT_MARKERS.search(line)):
                yield UNANSWERED_QUESTION.finding(
                    f"this question is still open, and work has begun: {begun.label} is ticked "
                    f"(tasks.md:{begun.location.line})",
                    Location(spec.path, number, found.start() + 1),
                    "Write the answer in its place. /speckit.clarify asks for it.",
                )


def _citations(plan: Plan) -> Iterator[Finding]:
    """An id is unknown only if the spec has it nowhere, and the task names no other feature."""
    known = {key for _, each in plan.change.specs for key, _ in cited_ids(each.text, ranges=False)}
    known |= {key.rstrip("abcdefghijklmnopqrstuvwxyz-") for key in known}
    cited: set[str] = set()
    for task in plan.tasks:
        for passage in passages(task):
            text = narrow(passage.text)
            cited.update(key for key, _ in cited_ids(text))
            unknown = {
                found[0]: found.start()
                for key, found in cited_ids(hide_code(text), ranges=False)
                if key not in known and key.rstrip("abcdefgh") not in known
            }
            if unknown and not _ANOTHER_FEATURE.search(text.replace(plan.name, "")):
                last = plan.requirements[-1]
                yield UNKNOWN_REQUIREMENT.finding(
                    f"{task.label} cites {listing([*unknown])}, which the spec "
                    f"does not have; it ends with {last.title} (spec.md:{last.location.line})",
                    passage.locate(min(unknown.values())),
                    "Correct the number, or add the requirement.",
                )
    yield from uncited(plan, {it.title for it in plan.requirements if key_of(it.title) in cited})


def _story_labels(plan: Plan) -> Iterator[Finding]:
    """Report each missing story once, if the spec numbers its stories at all."""
    known = {number for _, spec in plan.change.specs for number in _STORY.findall(spec.text)}
    for task in plan.tasks if known else ():
        for story in (each for each in stories(task) if each and each not in known):
            known.add(story)
            message = (
                f"{task.label} is labelled [US{story}], and the spec has no User Story {story}"
            )
            yield UNKNOWN_REQUIREMENT.finding(
                message, task.location, "Correct the label, or add the story."
            )
