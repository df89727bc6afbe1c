"""Wordings that are short for others, written out before a clause is given its meaning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan_plans.sentences.names import Names
from veriplan_plans.sentences.refusals import UnreadableError
from veriplan_plans.sentences.syntax import Clause, Condition, Event, Link, Tasks

_PREDICATES: dict[str, tuple[str, str]] = {
    "precede": ("run", "before"),
    "prerequisite": ("complete", "before"),
    "follow": ("run", "after"),
    "overlap": ("run", "with"),
    "overlapping": ("run", "together"),
    "exclusive": ("run", "one-at-a-time"),
    **{sense: ("run", sense) for sense in ("first", "last", "alone", "one-at-a-time")},
}
_FRAMES: dict[str, tuple[str, str]] = {
    "first": ("run", "first"),
    "last": ("run", "last"),
    "precedes": ("complete", "before"),
    "can-overlap": ("run", "together"),
    "no-overlap": ("run", "one-at-a-time"),
    "take": ("predicate", "take"),
}
"""The verb and the link that each stands for. A frame's first slot is the subject."""
_IFS = ("if", "when", "upon")


def written_out(clauses: Sequence[Clause], names: Names) -> Iterator[Clause]:
    previous = None
    for written in clauses:
        clause = previous = _otherwise(written, previous)
        if clause.verb == "frame":
            clause = _unframed(clause, names)
        if clause.verb == "predicate":
            clause = _with_verb(clause)
        yield from _with_conditions_alone(_by_then(clause))


def _otherwise(clause: Clause, previous: Clause | None) -> Clause:
    """Make `otherwise` the opposite of the condition before it."""
    if [link.sense for link in clause.links] != ["otherwise"]:
        return clause
    if not previous or [link.sense for link in previous.links] not in (["if"], ["when"]):
        raise UnreadableError
    (event, *more) = previous.links[0].slots[0].events
    state = {"failed": "unfailed", "succeeded": "unsuccessful"}.get(event.state)
    if more or not state or event.tasks.places[1:] or event.tasks.extent != "named":
        raise UnreadableError
    return clause._replace(links=(Link("if", (Condition((Event(event.tasks, state),)),)),))


def _link(sense: str, slots: tuple[object, ...]) -> Link:
    tasks = slots[0] if sense == "before" else None
    return Link(sense, (Condition((Event(tasks),)),) if isinstance(tasks, Tasks) else slots)


def _unframed(clause: Clause, names: Names) -> Clause:
    *fronted, (sense, slots, _) = clause.links
    if sense in _FRAMES:
        verb, meant = _FRAMES[sense]
        return Clause(slots[0], verb, (*fronted, _link(meant, slots[1:])))
    if sense != "gap":
        return clause
    seconds, first, second = slots
    # `between A and B` does not say which comes first, so it is read only in the plan's order.
    ordered = names.is_above(names.written(first.tasks), names.written(second.tasks))
    if second.state not in (None, "started") or not (second.state or ordered):
        raise UnreadableError
    return Clause(second.tasks, "start", (*fronted, Link("long-after", (seconds, first))))


def _with_verb(clause: Clause) -> Clause:
    """Replace a predicate by the verb and the link that it is short for."""
    for at, (sense, slots, only) in enumerate(clause.links):
        states = {it.state for it in slots[0].events} if sense in ("blocked", "triggered") else ()
        if sense == "blocked":
            verb, meant = ("skip", "if") if states == {"failed"} else ("predicate", "depend")
            if "failed" in states and verb != "skip":
                raise UnreadableError
        elif sense == "triggered" and states in ({"failed"}, {"succeeded"}) and not clause.negated:
            verb, meant = "run", "if"
        elif sense in _PREDICATES and not (sense == "prerequisite" and clause.negated):
            verb, meant = _PREDICATES[sense]
        else:
            continue
        link = _link(meant, slots)._replace(only=only)
        return clause._replace(verb=verb, links=(*clause.links[:at], link, *clause.links[at + 1 :]))
    return clause


def _by_then(clause: Clause) -> Clause:
    """`A SHALL be complete when B starts` and `A SHALL pass for B to run` put A before B."""
    if len(clause.links) != 1 or clause.verb not in ("complete", "succeed") or clause.negated:
        return clause
    sense, slots, only = clause.links[0]
    starts = sense in ("if", "when") and all(
        event.state in ("started", "ran") for event in slots[0].events
    )
    if not only and (sense == "for" or (starts and (sense, clause.verb) != ("if", "complete"))):
        return clause._replace(links=(_link("before", slots),))
    return clause


def _with_conditions_alone(clause: Clause) -> Iterator[Clause]:
    """Apply `too`, `anyway` and `instead of`, each of which leans on a condition."""
    extras = {it.sense: it for it in clause.links if it.sense in ("too", "anyway", "instead")}
    links = tuple(link for link in clause.links if link.sense not in extras)
    if not extras or clause.verb == "own":
        yield clause._replace(links=links)
        return
    conditional = len(links) == 1 and links[0].sense in _IFS and not links[0].only
    runs = clause.verb in ("run", "start") and not clause.negated
    if any(link.only for link in extras.values()) or (not conditional and [*extras] != ["anyway"]):
        raise UnreadableError
    if "anyway" in extras and conditional and runs:
        links = (links[0]._replace(sense="not-prevented"),)
    yield clause._replace(links=links)
    if "instead" in extras:
        if not runs or "anyway" in extras:
            raise UnreadableError
        yield Clause(extras["instead"].slots[0], "skip", links)
