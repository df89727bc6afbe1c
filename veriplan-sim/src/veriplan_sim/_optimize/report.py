"""What `veriplan optimize` prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from veriplan import printable
from veriplan.wording import counted
from veriplan_sim._optimize.schedule import Schedule, schedule
from veriplan_sim._optimize.search import Search
from veriplan_sim._wording import duration

SCHEMA_VERSION = 1
_MOST = 20
_ASSUMED = "the notes name all the data that their tasks touch; any number of tasks can run at once"


def _silent(search: Search) -> int:
    return len(search.first.model.leaves) - len(search.first.data)


def in_project(name: str, project: str | None) -> str:
    return f"{name} (project {project})" if project else name


def as_data(search: Search, diff: str, project: str | None, *, written: bool) -> dict[str, object]:
    ordered = not search.first.model.doubtful
    return {
        "schema_version": SCHEMA_VERSION,
        "plan_name": search.first.plan.name,
        **({"project": project} if project else {}),
        "proposals": [
            {"kind": "implied" if each.same_runs else "needless", "steps": each.steps}
            for each in search.proposals
        ],
        "refused": [{"step": step, "reason": why} for step, why in search.refused.items()],
        "not_loosened": search.first.doubts,
        "undeclared_tasks": _silent(search),
        "evidence": "decided",
        "assumed": _ASSUMED,
        "diff": diff,
        "written": written,
        "before": asdict(schedule(search.first)) if ordered else None,
        "after": asdict(schedule(search.last)) if ordered else None,
    }


def _some(items: Sequence[str]) -> list[str]:
    if len(items) <= _MOST:
        return list(items)
    return [*items[:_MOST], f"and {len(items) - _MOST:,} more"]


def _section(title: str, items: Sequence[str]) -> list[str]:
    return [f"  {title}", *(f"    {item}" for item in _some(items))] if items else []


def _path(times: Schedule) -> str:
    if times.duration_s is None:
        length = counted(len(times.critical_path), "task")
    else:
        length = duration(times.duration_s)
    return f"{length} ({' → '.join(_some(times.critical_path))})"


def _lines(search: Search, project: str | None) -> Iterator[str]:
    count = len(search.proposals)
    found = counted(count, "proposal") if count else "nothing to propose"
    yield f"Plan: {in_project(search.first.plan.name, project)} — {found}"
    for each in search.proposals:
        title = (
            "Implied, so the runs stay the same:" if each.same_runs else "Nothing needs the wait:"
        )
        yield from _section(title, each.steps)
    yield from _section("No wait was loosened, because:", search.first.doubts)
    yield from _section("Left alone:", [f"{step}: {why}" for step, why in search.refused.items()])
    if silent := _silent(search):
        yield f"  Kept in order, with no data flow declared: {counted(silent, 'task')}"
    if search.first.model.doubtful or not search.first.model.leaves:
        return
    old, new = schedule(search.first), schedule(search.last)
    schedules = {" before": old, " after": new} if count else {"": old}
    for when, times in schedules.items():
        waves = [f"{at}: {', '.join(_some(wave))}" for at, wave in enumerate(times.waves, 1)]
        yield from _section(f"Waves{when}:", waves)
        yield f"  Critical path{when}: {_path(times)}"
    if old.untimed:
        yield f"  Paths are by count of tasks. No `takes`: {', '.join(_some(old.untimed))}"
    if count:
        yield f"  Decided on the edited text. Assumed: {_ASSUMED}."


def as_text(search: Search, diff: str, project: str | None, *, written: bool) -> str:
    text = "".join(f"{printable(line)}\n" for line in _lines(search, project))
    closing = "These edits were written." if written else "Run with --write to make these edits."
    return f"{text}\n{diff}\n{closing}\n" if diff else text
