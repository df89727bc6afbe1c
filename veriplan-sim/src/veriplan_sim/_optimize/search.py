"""The search for a looser plan: finding moves, and trying their edits until none is left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, groupby

from veriplan import Change, Note, Phase, Plan, Ref, Task, UnresolvedError, Verifier
from veriplan.model import Model
from veriplan_plans.fix.editor import Editor, NoteTarget, in_note, targets_of
from veriplan_plans.text_edits import TextEdit, edited_change
from veriplan_sim._optimize.safety import (
    Reach,
    Version,
    common,
    latest,
    leaves_of,
    mask,
    named,
    union,
)

_WORK = 50_000
"""Tasks to check again in tries that fail. Without a limit, halving takes quadratic time."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """Edits that were checked as one, on the text that the earlier proposals left."""

    same_runs: bool
    steps: tuple[str, ...]
    edits: Mapping[str, Sequence[TextEdit]]
    """By file."""


class Search:
    """Optimizes one change. It ends only when a whole round finds nothing, as a second run will."""

    def __init__(self, change: Change, verify: Callable[[Change], Verifier]) -> None:
        self._verify, self._work_left = verify, _WORK
        self.first = self.last = Version(verify(change))
        self.proposals: list[Proposal] = []
        self.refused: dict[str, str] = {}
        """The moves that failed their check in the last round, with the reason."""
        while not self.first.model.doubtful and self._round():
            pass

    def _round(self) -> bool:
        made, self.refused = len(self.proposals), {}
        self._try(list(_implied(self.last)), same_runs=True)
        for find in _LOOSENERS:
            if self.last.data and not self.last.doubts:
                self._try(list(find(self.last)), same_runs=False)
        return len(self.proposals) > made

    def _try(self, batch: Sequence[_Move], *, same_runs: bool) -> None:
        """Take all of the moves, or else the first half that is safe, or half of that."""
        pending = [batch] if batch else []
        while pending:
            part = pending.pop()
            if (objection := self._take(part, same_runs=same_runs)) is None:
                return  # The text has changed, so the next round finds the others afresh.
            plan, half = self.last.plan, len(part) // 2
            self._work_left -= len(plan.tasks)
            if half and self._work_left > 0:
                pending += part[half:], part[:half]
            elif half:
                steps = f"{_describe(plan, part[0])}, and {len(part) - 1:,} more"
                why = objection or "they gain nothing"
                self.refused[steps] = f"too many to try one by one; taken together, {why}"
            elif objection:
                self.refused[_describe(plan, part[0])] = objection

    def _take(self, batch: Sequence[_Move], *, same_runs: bool) -> str | None:
        """Make the moves and return None, or say why not: "" if they gain nothing."""
        old, change = self.last, self.last.plan.change
        if not change.task_files:
            return "only a plan in Markdown can be edited"
        added = {} if same_runs else _waits_to_add(old, batch)
        if added is None:
            return "a task that must be waited for has no id"
        edits = _edits_for(old.plan, batch, added)
        if (edited := edited_change(change, list(chain(*edits.values())))) == change:
            return "its text cannot be edited safely"
        new = Version(self._verify(edited))
        for earlier in dict.fromkeys((old, self.first)):
            exact = same_runs and (earlier is old or bool(earlier.doubts))
            if objection := earlier.objection(new, same_runs=exact):
                return objection
        if not same_runs and new.before == old.before:
            return ""
        steps = (*(_describe(old.plan, move) for move in batch), *_describe_added(old.plan, added))
        self.proposals.append(Proposal(same_runs, steps, edits))
        self.last = new
        return None


@dataclass(frozen=True, slots=True)
class _Drop:
    """Take the target at `index` out of an `after` note."""

    task: int
    note: Note
    index: int


@dataclass(frozen=True, slots=True)
class _Parallel:
    tasks: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Concurrent:
    phase: int


@dataclass(frozen=True, slots=True)
class _Rewire:
    """Have a phase wait for these phases."""

    phase: int
    after: tuple[str, ...]


_Move = _Drop | _Parallel | _Concurrent | _Rewire


def _targets(plan: Plan) -> Iterator[_Drop]:
    for at, task in enumerate(plan.tasks):
        for note in task.notes:
            if note.key == "after":
                yield from (_Drop(at, note, index) for index in range(len(note.targets)))


def _phase_members(version: Version) -> list[list[int]]:
    by_phase = groupby(version.model.leaves, lambda at: id(version.plan.directory.phase(at)))
    return [list(tasks) for _, tasks in by_phase]


def _nameable(plan: Plan, name: str | None) -> bool:
    try:
        return bool(name and '"' not in name and plan.directory.resolve(Ref(name)))
    except UnresolvedError:
        return False


def _implied(version: Version) -> Iterator[_Move]:
    """Find `after` targets that can all go, and leave the same runs."""
    model, before, targets = version.model, version.before, list(_targets(version.plan))
    if not targets:
        return
    reach = Reach(_moved(version.plan, targets), before)
    kept: defaultdict[int, int] = defaultdict(int)
    for task, group in groupby(targets, lambda drop: drop.task):
        drops = list(group)
        awaited = [named(model, drop.note.targets[drop.index]) for drop in drops]
        gives = [union(before[at] | 1 << at for at in each) for each in awaited]
        # What the task waits for with none of its targets, then with the first, and so on.
        earlier = [common(map(reach, leaves_of(model, task)))]
        earlier[0] |= union(kept[at] for at in model.plan.directory.lineage(task))
        for each in gives:
            earlier.append(earlier[-1] | each)
        for index in reversed(range(len(drops))):
            if gives[index] & ~(earlier[index] | kept[task]):
                kept[task] |= gives[index]
            else:
                yield drops[index]


def _needless_notes(version: Version) -> Iterator[_Move]:
    for drop in _targets(version.plan):
        loose = union(version.loose[at] for at in leaves_of(version.model, drop.task))
        if loose & mask(named(version.model, drop.note.targets[drop.index])):
            yield drop


def _sequences(version: Version) -> Iterator[tuple[int, list[int]]]:
    """Yield the phases in which one task waits for another with no need."""
    for index, tasks in enumerate(_phase_members(version)):
        loose = union(version.loose[at] for at in tasks) & mask(tasks)
        if loose and not version.plan.phases[index].concurrent:
            yield index, tasks


def _runs(version: Version, tasks: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Find neighbours that can be `[P]`. Two such runs need an unmarked task between them."""
    run: list[int] = []
    held = 0
    for at in tasks:
        if at in version.data and not version.required[at] & held:
            run.append(at)
            held |= 1 << at
        elif len(run) > 1:
            yield tuple(run)
            run, held = [], 0
        else:
            run, held = ([at], 1 << at) if at in version.data else ([], 0)
    if len(run) > 1:
        yield tuple(run)


def _neighbours(version: Version, *, only_if_enough: bool) -> Iterator[_Move]:
    """Mark neighbours `[P]`; with `only_if_enough`, where `[concurrent]` would be no better."""
    for _, tasks in _sequences(version):
        runs = list(_runs(version, tasks))
        if not only_if_enough or _are_enough(version, tasks, runs):
            for run in runs:
                if not all(version.plan.tasks[at].parallel for at in run):
                    yield _Parallel(run)


def _are_enough(version: Version, tasks: list[int], runs: list[tuple[int, ...]]) -> bool:
    """Whether `[P]` on these runs ends each needless wait in a phase, and is not on all of it."""
    if runs and len(runs[0]) == len(tasks):
        return False
    freed: dict[int, int] = {}
    for run in runs:
        freed |= dict.fromkeys(run, mask(run))
    inside = mask(tasks)
    needless = {at: version.before[at] & inside & ~version.required[at] for at in tasks}
    return not any(waits & ~freed.get(at, 0) for at, waits in needless.items())


def _phases(version: Version) -> Iterator[_Move]:
    for index, _ in _sequences(version):
        if version.plan.phases[index].heading:
            yield _Concurrent(index)


def _headings(version: Version) -> Iterator[_Move]:
    """Have phases wait only for the phases that all their tasks need."""
    plan, members = version.plan, _phase_members(version)
    masks = [mask(tasks) for tasks in members]
    needs = [common(version.required[at] for at in tasks) for tasks in members]
    owner = {at: index for index, tasks in enumerate(members) for at in tasks}
    moved = 0
    for index, phase in enumerate(plan.phases):
        if phase.after is None:
            gate = masks[index - 1] if index else 0
        else:
            gate = union(mask(named(version.model, ref)) for ref in phase.after)
        frees = gate & union(version.loose[at] for at in members[index])
        if not phase.heading or not (frees or gate & moved):
            continue
        last = dict.fromkeys(owner[at] for at in latest(needs[index], version.required))
        whole = [each for each in last if not masks[each] & ~needs[index]]
        whole = [each for each in whole if _nameable(plan, plan.phases[each].name)]
        wanted = union(masks[each] for each in whole)
        if frees or (wanted & ~gate and not gate & ~wanted):
            if frees:
                moved |= masks[index]
            yield _Rewire(index, tuple(plan.phases[each].id for each in whole))


_LOOSENERS: tuple[Callable[[Version], Iterable[_Move]], ...] = (
    _needless_notes,
    partial(_neighbours, only_if_enough=True),
    _phases,
    partial(_neighbours, only_if_enough=False),
    _headings,
)


def _moved(plan: Plan, moves: Iterable[_Move]) -> Model:
    """Make the model that the moves alone would give."""
    dropped: set[_Drop] = set()
    marked: set[int] = set()
    changed: list[Phase] = list(plan.phases)
    for move in moves:
        match move:
            case _Drop():
                dropped.add(move)
            case _Parallel(tasks):
                marked.update(tasks)
            case _Concurrent(index):
                changed[index] = replace(changed[index], concurrent=True)
            case _Rewire(index, after):
                refs = tuple(Ref(f"phase {each}") for each in after)
                changed[index] = replace(changed[index], after=refs)
    gone = {(drop.note.location, drop.index) for drop in dropped}
    positions = count()

    def thin(note: Note) -> Note:
        left = (ref for at, ref in enumerate(note.targets) if (note.location, at) not in gone)
        return replace(note, targets=tuple(left)) if note.targets else note

    def copy(task: Task) -> Task:
        parallel = next(positions) in marked or task.parallel
        notes, subtasks = tuple(map(thin, task.notes)), tuple(map(copy, task.subtasks))
        return replace(task, parallel=parallel, notes=notes, subtasks=subtasks)

    copies = tuple(replace(each, tasks=tuple(map(copy, each.tasks))) for each in changed)
    return Model(replace(plan, phases=copies))


def _waits_to_add(version: Version, moves: Sequence[_Move]) -> dict[int, list[str]] | None:
    """Name the waits that must be written out after the moves; None if one has no name."""
    plan, before = version.plan, dict[int, int]()
    reach = Reach(_moved(plan, moves), before)
    whole = {
        each.name: mask(tasks)
        for each, tasks in zip(plan.phases, _phase_members(version), strict=True)
    }
    added: dict[int, list[str]] = {}
    for task, required in version.required.items():
        before[task] = reach(task)
        missing = latest(required & ~before[task], before)
        for phase, group in groupby(missing, lambda at: plan.directory.phase(at).name):
            names = [plan.tasks[at].id or "" for at in group]
            unwieldy = len(names) > 2 or not all(names)
            if unwieldy and not whole[phase] & ~required and _nameable(plan, phase):
                names = [phase]
            if not all(_nameable(plan, name) for name in names):
                return None
            added.setdefault(task, []).extend(names)
        before[task] |= union(before[at] | 1 << at for at in missing)
    return added


def _marker(move: _Rewire) -> str:
    return f"after: {', '.join(move.after) or 'none'}"


def _describe(plan: Plan, move: _Move) -> str:
    match move:
        case _Drop(task, note, index):
            return f"remove (after: {targets_of(note)[index]}) from {plan.tasks[task].label}"
        case _Parallel(tasks):
            return f"add [P] to {', '.join(plan.tasks[at].label for at in tasks)}"
        case _Concurrent(phase):
            return f"add [concurrent] to {plan.phases[phase].name}"
        case _Rewire(phase):
            return f"give {plan.phases[phase].name} [{_marker(move)}]"


def _describe_added(plan: Plan, added: Mapping[int, list[str]]) -> Iterator[str]:
    for task, names in added.items():
        note = f"(after: {', '.join(map(in_note, names))})"
        yield f"keep an order with {note} on {plan.tasks[task].label}"


def _edits_for(
    plan: Plan, moves: Sequence[_Move], added: Mapping[int, list[str]]
) -> dict[str, list[TextEdit]]:
    """Give the edits, by file, that make the moves and write out the `added` waits."""
    editor, edits = Editor(plan), list[TextEdit]()
    dropped: defaultdict[int, set[NoteTarget]] = defaultdict(set)
    for move in moves:
        match move:
            case _Drop(at, note, index):
                dropped[at].add((note.location, index))
            case _Parallel(tasks):
                edits += (edit for at in tasks for edit in editor.mark_parallel(plan.tasks[at]))
            case _Concurrent(at):
                edits += editor.mark_heading(plan.phases[at], "concurrent")
            case _Rewire(at):
                edits += editor.mark_heading(plan.phases[at], _marker(move))
    for at in sorted({*dropped, *added}):
        names = [in_note(each) for each in added.get(at, ())]
        edits += editor.change_notes(plan.tasks[at], "after", names, dropped[at])
    by_file: dict[str, list[TextEdit]] = {}
    for edit in edits:
        by_file.setdefault(edit.start.file, []).append(edit)
    return by_file
