"""`veriplan optimize` on files: making the edits, and reporting what they gain."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache

from veriplan import InputError, Plugins, Verifier, as_written, edit_files, printable
from veriplan.cli import chosen_targets, chosen_verifiers, complain, write_output
from veriplan.wording import counted, project_names
from veriplan_plans.text_edits import original_bytes, patch, rewritten
from veriplan_sim._optimize.safety import Version, latest
from veriplan_sim._optimize.search import Search
from veriplan_sim._wording import distinct_names, duration

_MAX_TASKS = 20_000
"""The order is held as a bit for each pair of tasks."""
_SCHEMA_VERSION = 1
_MOST = 20
_ASSUMED = "the notes name all the data that their tasks touch; any number of tasks can run at once"


def run(args: Namespace) -> int:
    """Exit 2 if a change cannot be read or written, or has a blocker. It stops no other."""
    show = _as_data if args.format == "json" else _as_text
    projects = project_names(each.root for each in chosen_targets(args))
    code, changes, reports = 0, 0, []
    for verifier in chosen_verifiers(args):
        changes += 1
        project = projects.get(verifier.plan.change.root)
        try:
            search = _search(verifier, args.plugins)
            diff = _edit(search, write=args.write)
        except InputError as error:
            place = _in_project(str(error.location or verifier.plan.name), project)
            complain(f"{place}: {error.message}", error.fix)
            code = 2
            continue
        if search.first.report.blocked:
            code = 2
        reports.append(show(search, diff, project, written=args.write and bool(diff)))
    if args.format == "json":
        several = {"schema_version": _SCHEMA_VERSION, "changes": reports}
        data = reports[0] if reports and changes == 1 else several
        write_output(json.dumps(data, indent=2) + "\n", None)
    elif changes:
        write_output("\n".join(map(str, reports)), None)
    else:
        complain("there is no active change to optimize")
    return code


def _search(verifier: Verifier, plugins: Plugins) -> Search:
    plan = verifier.plan
    verifier.require()
    if plan.change.errors:
        raise plan.change.errors[0]
    if len(plan.tasks) > _MAX_TASKS:
        message = f"optimize takes at most {_MAX_TASKS:,} tasks"
        raise InputError(message, "Split the change.", plan.tasks[_MAX_TASKS].location)
    # Under these settings, what blocks is what hides a task, an order or a claim.
    settings = replace(verifier.settings, profile="lax", severity={}, compare=False)
    return Search(plan.change, lambda change: Verifier(change, settings, plugins))


def _edit(search: Search, *, write: bool) -> str:
    """Give the diff of the files, and with `write` make it so."""
    change = search.first.plan.change
    if change.root is None:
        return ""
    edited = {path for proposal in search.proposals for path in proposal.edits}
    documents = [each for each in change.task_files if each.path in edited]
    old = {each.path: original_bytes(change.root, each) for each in documents}
    new = dict(old)
    for proposal in search.proposals:
        for path, edits in proposal.edits.items():
            new[path] = rewritten(new[path], edits)
    if write:
        edit_files(change.root, {path: (old[path], new[path]) for path in old})
    return "".join(patch(path, as_written(old[path]), as_written(new[path])) for path in old)


def _undeclared(search: Search) -> int:
    return len(search.first.model.leaves) - len(search.first.data)


def _in_project(name: str, project: str | None) -> str:
    return f"{name} (project {project})" if project else name


def _as_data(search: Search, diff: str, project: str | None, *, written: bool) -> dict[str, object]:
    ordered = not search.first.model.doubtful
    return {
        "schema_version": _SCHEMA_VERSION,
        "plan_name": search.first.plan.name,
        **({"project": project} if project else {}),
        "proposals": [
            {"kind": "implied" if each.same_runs else "needless", "steps": each.steps}
            for each in search.proposals
        ],
        "refused": [{"step": step, "reason": why} for step, why in search.refused.items()],
        "not_loosened": search.first.doubts,
        "undeclared_tasks": _undeclared(search),
        "evidence": "decided",
        "assumed": _ASSUMED,
        "diff": diff,
        "written": written,
        "before": asdict(_schedule(search.first)) if ordered else None,
        "after": asdict(_schedule(search.last)) if ordered else None,
    }


def _some(items: Sequence[str]) -> list[str]:
    if len(items) <= _MOST:
        return list(items)
    return [*items[:_MOST], f"and {len(items) - _MOST:,} more"]


def _section(title: str, items: Sequence[str]) -> list[str]:
    return [f"  {title}", *(f"    {item}" for item in _some(items))] if items else []


def _path(times: _Schedule) -> str:
    if times.duration_s is None:
        length = counted(len(times.critical_path), "task")
    else:
        length = duration(times.duration_s)
    return f"{length} ({' → '.join(_some(times.critical_path))})"


def _lines(search: Search, project: str | None) -> Iterator[str]:
    count = len(search.proposals)
    found = counted(count, "proposal") if count else "nothing to propose"
    yield f"Plan: {_in_project(search.first.plan.name, project)} — {found}"
    for each in search.proposals:
        title = (
            "Implied, so the runs stay the same:" if each.same_runs else "Nothing needs the wait:"
        )
        yield from _section(title, each.steps)
    yield from _section("No wait was loosened, because:", search.first.doubts)
    yield from _section("Left alone:", [f"{step}: {why}" for step, why in search.refused.items()])
    if undeclared := _undeclared(search):
        yield f"  Kept in order, with no data flow declared: {counted(undeclared, 'task')}"
    if search.first.model.doubtful or not search.first.model.leaves:
        return
    old, new = _schedule(search.first), _schedule(search.last)
    schedules = {" before": old, " after": new} if count else {"": old}
    for when, times in schedules.items():
        waves = [f"{at}: {', '.join(_some(wave))}" for at, wave in enumerate(times.waves, 1)]
        yield from _section(f"Waves{when}:", waves)
        yield f"  Critical path{when}: {_path(times)}"
    if old.untimed:
        yield f"  Paths are by count of tasks. No `takes`: {', '.join(_some(old.untimed))}"
    if count:
        yield f"  Decided on the edited text. Assumed: {_ASSUMED}."


def _as_text(search: Search, diff: str, project: str | None, *, written: bool) -> str:
    text = "".join(f"{printable(line)}\n" for line in _lines(search, project))
    closing = "These edits were written." if written else "Run with --write to make these edits."
    return f"{text}\n{diff}\n{closing}\n" if diff else text


@dataclass(frozen=True, slots=True)
class _Schedule:
    waves: list[list[str]]
    critical_path: list[str]
    duration_s: float | None
    """None if some task has no duration. The path is then the one with the most tasks."""
    untimed: list[str]


def _schedule(version: Version) -> _Schedule:
    """Find the waves and the critical path, counting every task as if it runs."""
    leaves = version.model.leaves
    names = distinct_names(version.plan)
    takes = {at: span[1] for at in leaves if (span := version.notes.tasks[at].one_try)}
    timed = len(takes) == len(leaves)
    depth: dict[int, int] = {}
    finish: dict[int | None, float] = {None: 0}
    previous: dict[int, int | None] = {}

    @cache  # The tasks of a concurrent phase share all that comes before them.
    def start(before: int) -> tuple[int, int | None]:
        waits = latest(before, version.before)
        wave = max((depth[each] + 1 for each in waits), default=0)
        return wave, max(waits, key=finish.__getitem__, default=None)

    for task, before in version.before.items():
        depth[task], previous[task] = start(before)
        finish[task] = finish[previous[task]] + (takes[task] if timed else 1)
    waves: list[list[str]] = [[] for _ in set(depth.values())]
    for task in leaves:
        waves[depth[task]].append(names[task])
    path = []
    end = step = max(leaves, key=finish.__getitem__, default=None)
    while step is not None:
        path.append(names[step])
        step = previous[step]
    untimed = [names[at] for at in leaves if at not in takes]
    return _Schedule(waves, path[::-1], finish[end] if timed else None, untimed)
