"""`veriplan diff`: from its options to a comparison as text or JSON, and an exit code."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from veriplan import InputError, Task, printable
from veriplan.cli import chosen_targets, write_output
from veriplan_sim._diff.compare import MOST_ORDERS, Comparison, TaskChange, compare
from veriplan_sim._diff.sources import Source
from veriplan_sim._diff.versions import Key, Version, Witness

_SCHEMA_VERSION = 1
_STEPS_SHOWN = 8
_LINES_SHOWN = 20
_VERBS = {"active": "starts", "succeeded": "succeeds", "failed": "fails", "skipped": "is skipped"}
_HEADLINES = {
    True: "✓ EQUIVALENT: both plans allow the same runs",
    False: "✗ NOT EQUIVALENT: the plans allow different runs",
    None: "~ UNDECIDED: the plans could not be compared",
}
_FINALS = {True: "the same", False: "different", None: "not decided"}
_ASSUMPTIONS = (
    "Tasks with the same text are the same work, as are reworded ones with the same id.",
    "Durations, odds, retries, tools, reads, writes and ticks are no part of a run.",
)


def run(args: Namespace) -> int:
    sources = _sources(args)
    old = sources[0].verifier(args.plugins, args.against)
    new = sources[-1].verifier(args.plugins)
    result = compare(old, new, by_id=args.by_id)
    output = json.dumps(_as_data(result)) + "\n" if args.format == "json" else _as_text(result)
    write_output(output, None)
    return {True: 0, False: 1, None: 2}[result.equivalent]


def _sources(args: Namespace) -> list[Source]:
    """Find OLD and NEW, or with `--against` the one plan."""
    wanted = 2 if args.against is None else 1
    if args.change:
        targets = chosen_targets(Namespace(targets=args.plans, change=args.change))
        if len(targets) == wanted:
            return list(map(Source, targets))
    elif len(given := args.plans or [None]) == wanted:
        return list(map(Source.find, given))
    raise InputError(
        "diff compares two versions of a plan",
        "Write `veriplan diff OLD NEW`, or `veriplan diff [TARGET] --against GIT_REF`.",
    )


def _as_data(result: Comparison) -> dict[str, object]:
    def tasks(version: Version, keys: list[Key]) -> list[dict[str, object]]:
        return [_task_data(version.task(key)) for key in keys]

    def orders(pairs: list[tuple[Key, Key]]) -> list[dict[str, str]]:
        return [{"before": _name(first), "after": _name(second)} for first, second in pairs]

    return {
        "schema_version": _SCHEMA_VERSION,
        "equivalent": result.equivalent,
        "same_final_states": result.same_final_states,
        "evidence": None if result.equivalent is None else "decided",
        "witness": result.witness and _witness_data(result.witness),
        "tasks_added": tasks(result.new, result.tasks_added),
        "tasks_lost": tasks(result.old, result.tasks_lost),
        "tasks_changed": [
            {"old": _task_data(each.old), "new": _task_data(each.new), "doubt": each.doubt}
            for each in result.tasks_changed
        ],
        "orders_added": orders(result.orders_added),
        "orders_lost": orders(result.orders_lost),
        "orders_abridged": result.orders_abridged,
        "claims_added": [asdict(each) for each in result.claims if not each.old],
        "claims_lost": [asdict(each) for each in result.claims if not each.new],
        "verdicts_changed": [asdict(each) for each in result.claims if each.old and each.new],
        "claims_slid": [asdict(each) for each in result.slid],
        "claims_unchecked": [asdict(each) for each in result.unchecked],
        "assumptions": _ASSUMPTIONS,
        "problems": [
            {
                "side": each.side,
                "file": each.location and each.location.file,
                "line": each.location and each.location.line,
                "message": each.message,
                "fix": each.fix,
            }
            for each in result.problems
        ],
    }


def _task_data(task: Task) -> dict[str, object]:
    return {
        "id": task.id,
        "text": task.text,
        "file": task.location.file,
        "line": task.location.line,
    }


def _name(key: Key) -> str:
    return key.id if key.id and not key.taken else str(key)


def _witness_data(witness: Witness) -> dict[str, object]:
    keys = witness.allowed_by.keys
    return {
        "allowed_by": witness.allowed_by.side,
        "trace": [{"task": _name(keys[task]), "status": status} for task, status in witness.steps],
        "refused_at": witness.refused_at,
        "reason": witness.reason,
    }


def _as_text(result: Comparison) -> str:
    return "".join(f"{printable(line)}\n" for line in _lines(result))


def _lines(result: Comparison) -> Iterator[str]:
    yield _HEADLINES[result.equivalent]
    yield f"  Final states: {_FINALS[result.same_final_states]}"
    for problem in result.problems:
        side = f"{problem.side} plan: " if problem.side else ""
        place = f"{problem.location}: " if problem.location else ""
        yield from ("", f"~ {side}{place}{problem.message}")
        yield from (f"  {line}" for line in (problem.fix or "").splitlines())
    if result.witness:
        yield from _story(result.witness)
    for title, version, keys in (
        ("Tasks added", result.new, result.tasks_added),
        ("Tasks lost", result.old, result.tasks_lost),
    ):
        lines = [f"{key} {version.task(key).text}" if key.id else str(key) for key in keys]
        yield from _section(title, lines)
    changes = list(map(_changed, result.tasks_changed))
    if (more := len(changes) - _LINES_SHOWN) > 0:
        changes[_LINES_SHOWN:] = [f"and {more:,} more; see --format json"]
    yield from _section("Tasks renumbered or reworded, named here by their new ids", changes)
    for title, pairs in ("Orders added", result.orders_added), ("Orders lost", result.orders_lost):
        lines = [f"{first} before {second}" for first, second in pairs[:_LINES_SHOWN]]
        if (more := len(pairs) - _LINES_SHOWN) > 0:
            least = "at least " if result.orders_abridged and len(pairs) == MOST_ORDERS else ""
            lines.append(f"and {least}{more:,} more; see --format json")
        yield from _section(title, lines)
    claims = [(each, f"{each.requirement}: {each.text}") for each in result.claims]
    yield from _section("Claims added", [f"{text} ({c.new})" for c, text in claims if not c.old])
    yield from _section("Claims lost", [f"{text} ({c.old})" for c, text in claims if not c.new])
    changed = [f"{text} ({c.old} → {c.new})" for c, text in claims if c.old and c.new]
    yield from _section("Verdicts changed", changed)
    slid = [f"{each.requirement}: {each.text}" for each in result.slid]
    yield from _section("Claims whose ids now name other tasks", slid)
    unchecked = [
        f"{each.side} plan: {each.file}:{each.line}: {each.reason}" for each in result.unchecked
    ]
    yield from _section("Claims with no verdict to compare", unchecked)
    yield from _section("Assumed", list(_ASSUMPTIONS) if result.equivalent else [])


def _changed(change: TaskChange) -> str:
    old, new = change.old, change.new
    was = old.label if old.text == new.text else f"{old.label} {old.text}"
    doubt = f" (in doubt: {change.doubt})" if change.doubt else ""
    return f"{was} → {new.label} {new.text}{doubt}"


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"  {line}" for line in lines)] if lines else []


def _story(witness: Witness) -> Iterator[str]:
    """Tell the last few steps up to the refused one, and every failure before them."""
    version, end = witness.allowed_by, witness.refused_at
    yield from ("", f"Only the {version.side} plan allows this run:")
    for number, (task, status) in enumerate(witness.steps[:end], 1):
        if number > end - _STEPS_SHOWN or status == "failed":
            yield f"  {number}. {version.keys[task]} {_VERBS[status]}"
    yield f"  In the {'old' if version.side == 'new' else 'new'} plan, {witness.reason}."
