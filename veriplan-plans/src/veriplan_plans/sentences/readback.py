"""A claim in plain words, so that its author can see what was understood."""

from __future__ import annotations

from veriplan import Budget, Form
from veriplan.logic import MEANING, State
from veriplan.model import GaveUpError, Guard, Meter, Model
from veriplan.wording import counted, labels
from veriplan_reductions.outcomes import endings

EVEN_IF = ", even if "
VERB_OF: dict[State, str] = {
    "done": "complete",
    "succeeded": "succeed",
    "failed": "fail",
    "active": "start",
}
_MOMENTS = {"succeeded": "success", "failed": "failure"}
_UNITS = (("week", 604800), ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def doing(names: tuple[str, ...], verb: str, adverb: str = "") -> str:
    """Make names the subject of a verb: `T1.1 fails`, `T1.1 and T1.2 fail`."""
    return f"{labels(names)} {adverb}{verb}{'s' if len(names) == 1 else ''}"


def read_back(form: Form[str], model: Model) -> str:  # noqa: C901 (a case for each kind)
    left, right = form.left, form.right
    reached = _reached(form)
    match form.kind:
        case "order":
            text = f"{doing(right, 'start')} only after {reached}"
            if form.state == "done" and not form.marks and _runs_despite_failure(form, model):
                text += f"{EVEN_IF}{labels(left, 'or')} fails"
            return text
        case "together":
            return f"{labels(left)} can {'all ' if len(left) > 2 else ''}run at the same time"
        case "apart" if len(left + right) > 2:
            return f"{doing(left, 'run', 'never ')} at the same time as {labels(right, 'or')}"
        case "one-of" if form.most > 1:
            return f"at most {form.most} of {labels(left)} run at the same time"
        case "apart" | "one-of":
            if len(left + right) > 2:
                return f"no two of {labels(left)} ever run at the same time"
            return f"{labels(left + right)} never run at the same time"
        case "if-run":
            return f"whenever {reached}, {doing(right, 'run')} after that"
        case "if-ever":
            return f"on every run on which {reached}, {doing(right, 'run')}"
        case "if-not":
            return f"on a run on which {reached}, {doing(right, 'run', 'never ')}, before or after"
        case "unless":
            return f"{doing(right, 'run')} on every run but those on which {reached}"
        case "not-after":
            return f"once {reached}, {doing(right, 'run', 'never ')}"
        case "ahead":
            return f"{labels(right)} can start before {labels(left)}"
        case "never":
            return doing(left, "run", "never ")
        case "always":
            return f"{doing(left, 'run')} on every run"
        case "reachable":
            return f"{doing(left, 'run', 'each ' if left[1:] else '')} on at least one run"
        case "deadline" | "delay":
            return _timed(form)


def _reached(form: Form[str]) -> str:
    left, state = form.left, form.state
    if left[1:] and ("any" in form.marks or state == "active"):
        return (
            f"{labels(left, 'or')} {'is skipped' if state == 'skipped' else VERB_OF[state] + 's'}"
        )
    if state == "skipped":
        return f"{labels(left)} {'are' if left[1:] else 'is'} skipped"
    return doing(left, VERB_OF[state])


def _timed(form: Form[str]) -> str:
    left, right, marks, span = form.left, form.right, form.marks, duration(form.seconds or 0)
    if left == right:
        bound = "at least" if form.kind == "delay" else "under" if "strict" in marks else "at most"
        return f"{doing(left, 'take')} {bound} {span}{' in all' * bool(left[1:])}"
    if form.kind == "delay":
        return f"{doing(left, 'start')} at least {span} after {doing(right, VERB_OF[form.state])}"
    moment = "start" if "from-start" in marks else _MOMENTS.get(form.state)
    origin = f"the {moment} of {labels(right)}" if moment else labels(right) or "the start"
    limit = f"{'in under' if 'strict' in marks else 'within'} {span}"
    limit += f" {'from' if 'strict' in marks else 'of'} {origin}"
    if "whole" in marks:
        return f"the plan completes {limit}"
    verb = "start" if "to-start" in marks else "complete"
    return f"{doing(left, verb)} {limit}{', if it runs' * ('if-it-runs' in marks)}"


def hint(form: Form[str], reading: str) -> str:
    """Say how to ask for success, where the reading shows that a failure will do too."""
    if EVEN_IF not in reading or form.doubt:
        return ""
    first, second = labels(form.left), doing(form.right, "start")
    return f"to rule that out, write `{first} SHALL succeed BEFORE {second}.`"


def trigger_of(form: Form[str]) -> str:
    if form.category != "conditional" or form.kind == "unless":
        return ""
    consequent = f"{labels(form.right)} must {'not run' if form.kind == 'if-not' else 'run'}"
    return f"{_reached(form)}; consequent: {consequent}"


def duration(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= size and seconds % size == 0:
            return counted(int(seconds // size), unit)
    return f"{seconds:g} seconds"


def _runs_despite_failure(form: Form[str], model: Model) -> bool:
    first, second = map(model.plan.directory.all_members, (form.left, form.right))
    if not any(model.guards[task] for task in first + second):
        return True
    tests = Guard(first, MEANING["failed"], True), Guard(second, MEANING["done"], True)
    try:
        return bool(endings(model, (), tests, Meter(Budget(max_states=10_000))))
    except GaveUpError:
        return True
