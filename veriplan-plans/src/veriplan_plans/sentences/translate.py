"""The translate stage: from sentence forms to formulas."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from math import comb

from veriplan import Claim, Form, Grounding, Statement
from veriplan.logic import (
    Always,
    And,
    Atom,
    Eventually,
    Every,
    Formula,
    Implies,
    Not,
    Or,
    Some,
    all_of,
    any_of,
    is_propositional,
)
from veriplan.model import Model
from veriplan_plans.sentences.ground import comparison_problem, grounded, self_reference
from veriplan_plans.sentences.readback import hint, read_back, trigger_of

HISTORY = "its tasks belong to a finished plan, so it is history"
_BEHAVIOUR = "a promise about the software"
_MARKED = ", as its author marked it"
_PAIRWISE = 12
_MOST_SETS = 60


def translate(model: Model, statement: Statement, grounding: Grounding) -> list[Claim]:
    binding, proviso = statement.binding, statement.proviso
    claim = partial(Claim, statement.text, statement.location, binding=binding, proviso=proviso)
    tasks = grounding.tasks
    if model.plan.change.standing and (statement.forms or statement.formula or statement.refusal):
        past = claim("history", "", binding=False, problem=HISTORY)
        return [past, claim("behavioural", _BEHAVIOUR)] if statement.behavioural else [past]
    if statement.refusal:
        return [claim("unreadable", "", tasks=tasks, problem=statement.refusal.reason)]
    circular = self_reference(model.plan, statement, grounding)
    problem = circular.reason if circular else grounding.problem
    if problem := problem or comparison_problem(model, statement):
        category = statement.forms[0].category if statement.forms else "unreadable"
        category = "formula" if statement.formula else category
        return [claim(category, "", tasks=tasks, problem=problem)]
    if statement.formula:
        from veriplan_plans.sentences.formula_words import in_words  # noqa: PLC0415

        formula = statement.formula
        reading, condition = in_words(formula), _premise(formula)
        return [claim("formula", reading, tasks=tasks, formula=formula, condition=condition)]
    claims = [
        claim(
            form.category,
            reading := read_back(form, model),
            tasks=tuple(dict.fromkeys(form.left + form.right)),
            form=form,
            formula=formula_of(form),
            condition=_condition(form, model),
            hint=hint(form, reading),
            trigger=trigger_of(form),
        )
        for form in (grounded(form, grounding.names) for form in statement.forms)
    ]
    if statement.behavioural:
        claims.append(claim("behavioural", _BEHAVIOUR + _MARKED * statement.marked, tasks=tasks))
    return claims


def _active(names: Sequence[str]) -> Formula:
    return any_of(Atom("active", name) for name in names)


def formula_of(form: Form[str]) -> Formula | None:  # noqa: C901 (a case for each kind)
    """Give a form's meaning. A time has no formula, for the model has no clock."""
    left, right = form.left, form.right
    reached = _reached(form)
    match form.kind:
        case "order":
            return Always(Implies(_active(right), reached))
        case "together":
            return Some(Eventually(all_of(Atom("active", name) for name in left)))
        case "apart":
            return _never_both(left, right)
        case "one-of":
            return all_of(_exclusions(left)) if form.most == 1 else _crowds(left, form.most)
        case "if-run":
            return all_of(
                Implies(Eventually(reached), Eventually(all_of((reached, Atom("active", name)))))
                for name in right
            )
        case "not-after":
            return Always(Implies(reached, Always(Not(_active(right)))))
        case "ahead":
            waiting = all_of(Atom("pending", name) for name in left)
            return all_of(Some(Eventually(And((Atom("active", it), waiting)))) for it in right)
        case "if-not":
            return Implies(Eventually(reached), Not(Eventually(_active(right))))
        case "if-ever":
            return all_of(Implies(Eventually(reached), _runs(name)) for name in right)
        case "unless":
            return all_of(Or((Eventually(reached), _runs(name))) for name in right)
        case "never":
            return Always(Not(_active(left)))
        case "always":
            return all_of(map(_runs, left))
        case "reachable":
            return all_of(Some(Eventually(Atom("active", name))) for name in left)
        case "deadline" | "delay":
            return None


def _reached(form: Form[str]) -> Formula:
    one_is_enough = "any" in form.marks or form.state == "active"
    return (any_of if one_is_enough else all_of)(Atom(form.state, name) for name in form.left)


def _runs(name: str) -> Formula:
    return Eventually(Atom("done", name))


def _crowds(names: Sequence[str], most: int) -> Formula | None:
    """Forbid each set that is one too many. Past a few of those, `crowds` decides it instead."""
    if not 0 < comb(len(names), most + 1) <= _MOST_SETS:
        return None
    sets = combinations([Atom("active", name) for name in names], most + 1)
    return all_of(Always(Not(And(each))) for each in sets)


def _never_both(left: Sequence[str], right: Sequence[str]) -> Formula:
    return Always(Not(And((_active(left), _active(right)))))


def _exclusions(names: Sequence[str]) -> Iterator[Formula]:
    """Keep each pair apart. A long list goes by halves, or its formula would be quadratic."""
    if len(names) <= _PAIRWISE:
        yield from (_never_both([first], [second]) for first, second in combinations(names, 2))
    else:
        halves = names[: len(names) // 2], names[len(names) // 2 :]
        yield _never_both(*halves)
        for half in halves:
            yield from _exclusions(half)


def _premise(formula: Formula) -> Formula | None:
    """Say what must be possible for a formula of the kind "whenever p, q" to bite."""
    match formula.inner if isinstance(formula, Every) else formula:
        case Always(Implies(premise, _)) | Implies(Eventually(premise), _):
            return Some(Eventually(premise)) if is_propositional(premise) else None
    return None


def _condition(form: Form[str], model: Model) -> Formula | None:
    """Say what must be possible for the claim to bite; None where that is plain to see."""
    directory = model.plan.directory
    if form.kind in ("if-run", "if-ever", "if-not", "not-after") and not form.doubt:
        single = len(form.left) == 1 and model.chained.issuperset(model.members(form.left[0]))
        return None if single and form.state != "skipped" else Some(Eventually(_reached(form)))
    runners = {"order": form.right, "apart": form.left + form.right, "one-of": form.left}
    doubtful = [
        Some(Eventually(Atom("active", name)))
        for name in (() if form.doubt else runners.get(form.kind, ()))
        if model.chained.isdisjoint(directory.members(name))
    ]
    return all_of(doubtful) if doubtful else None
