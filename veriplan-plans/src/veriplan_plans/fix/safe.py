"""The fixes whose meaning is certain, and `check --fix`, which makes them until none is left."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from veriplan import (
    Change,
    ChangeReport,
    Claim,
    Fix,
    InputError,
    Location,
    Phase,
    Plan,
    Ref,
    Requirement,
    Settings,
    Task,
    Verifier,
    as_written,
    edit_files,
    verifiers,
)
from veriplan.cli import chosen_settings, chosen_targets, complain, write_output
from veriplan.layout import default_layout
from veriplan.wording import PHASE, listing, sort_key
from veriplan_plans.features.layout import REPAIRED, Features, is_feature
from veriplan_plans.fix.editor import Editor
from veriplan_plans.fix.edits import AddNote
from veriplan_plans.fix.fixer import Advice
from veriplan_plans.sentences.opaque import hide_opaque
from veriplan_plans.sentences.words import NOT_SLIPS, SHOUTED
from veriplan_plans.text_edits import TextEdit, edited_change, edited_files, patch


@dataclass(frozen=True, slots=True)
class SafeFix:
    """A fix whose meaning is certain, as edits to the text."""

    title: str
    location: Location
    """That of the finding or the claim that it fixes."""
    edits: tuple[TextEdit, ...]


_MOST_LISTED = 10
_REAL_WORDS = NOT_SLIPS | {"could", "would", "shoulder", "aft", "within", "musts"}


def safe_fixes(report: ChangeReport) -> list[SafeFix]:
    """List the safe fixes. None weakens or deletes a requirement, or picks a task by likeness."""
    return (
        [*corrections(report), *number_tasks(report.plan), *notes(report), *repairs(report)]
        if readable(report)
        else []
    )


def readable(report: ChangeReport) -> bool:
    """What is hidden might hold the very id or claim that an edit would clash with."""
    hidden = any(finding.code == "unclosed-block" for finding in report.plan.findings)
    return not (report.plan.change.errors or hidden)


def corrections(report: ChangeReport) -> Iterator[SafeFix]:
    for requirement in report.plan.requirements:
        yield from _slips(requirement)


def _slips(requirement: Requirement) -> Iterator[SafeFix]:
    """Correct a keyword, but never a real word: `now` may be `not`, and may be `now`."""
    for statement in requirement.statements:
        if not (statement.refusal and statement.refusal.slip):
            continue
        written, right = statement.refusal.slip
        if right.lower() not in SHOUTED or written.lower() in _REAL_WORDS:
            continue
        word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(written)}(?![A-Za-z0-9])")
        spots = (
            passage.locate(found.start())
            for passage in requirement.body
            for found in word.finditer(hide_opaque(passage.text))
        )
        if spot := next((each for each in spots if each >= statement.location), None):
            edit = TextEdit(spot, replace(spot, column=spot.column + len(written)), right)
            yield SafeFix(f"correct `{written}` to `{right}`", statement.location, (edit,))


def notes(report: ChangeReport) -> Iterator[SafeFix]:
    """Offer the fixes that only add notes, and stop no task that their claim does not forbid."""
    editor = Editor(report.plan)
    for claim, fix in _tried(report):
        if claim.binding and not isinstance(fix, Advice):
            edits = [
                editor.change_notes(it.task, it.key, it.names)
                if it.names
                else editor.add_flag(it.task, it.key)
                for it in fix.edits
                if isinstance(it, AddNote)
            ]
            if all(edits) and len(edits) == len(fix.edits):
                title = listing(list(map(str, fix.edits)), most=50)
                yield SafeFix(title, claim.location, tuple(chain(*edits)))


def _tried(report: ChangeReport) -> Iterator[tuple[Claim, Fix]]:
    results = (result for item in report.requirements for result in item.claims)
    return ((each.claim, fix) for each in results if (fix := each.fix) and fix.edits)


def repairs(report: ChangeReport, asked: Collection[str] = ()) -> Iterable[SafeFix]:
    """Offer a format's own fixes. One that rests on a guess must be `asked` for."""
    layout = default_layout(report.plan.change.layout)
    return layout.repairs(report, asked) if isinstance(layout, Features) else ()


def number_tasks(plan: Plan) -> Iterator[SafeFix]:
    """Give each a number that nothing mentions, so that no sentence gains a meaning by accident."""
    if all(task.id for task in plan.tasks) or not plan.change.tasks or is_feature(plan.change):
        return
    editor, numberer = Editor(plan), _Numberer(plan)
    for phase in plan.phases:
        previous = None
        for task in phase.tasks:
            if not task.id and task.source and (written := numberer.next(phase, previous, task)):
                previous = written.removeprefix("T")
                yield SafeFix(
                    f"number the task {written}", task.location, (*editor.number(task, written),)
                )
            previous = task.id or previous


class _Numberer:
    def __init__(self, plan: Plan) -> None:
        ids = [task.id for task in plan.tasks if task.id]
        refs: list[Ref] = [
            ref for task in plan.tasks for note in task.notes for ref in note.targets
        ]
        for requirement in plan.requirements:
            refs += (ref for statement in requirement.statements for ref in statement.mentions)
        self._ranges = {
            (sort_key(ref.first), sort_key(ref.last))
            for ref in refs
            if ref.last and not ref.first.startswith(PHASE)
        }
        text = "\n".join(document.text for document in plan.change.documents)
        self._taken = {*ids, *(ref.first for ref in refs), *(ref.last for ref in refs if ref.last)}
        self._taken.update(re.findall(r"(?i)\b(?:t|task )(\d+(?:\.\d+)*)", text))
        self._digits = len(ids[0]) if ids and all(each.isdigit() for each in ids) else 0
        numbers = {phase.id for phase in plan.phases}
        self._spare = (str(each) for each in count(1) if str(each) not in numbers)
        self._prefixes: dict[str, str] = {}

    def next(self, phase: Phase, previous: str | None, task: Task) -> str | None:
        """Find the first free number after the task above; None if it would fall inside a range."""
        prefix = "" if self._digits else f"{self._prefix(phase)}."
        stems = {(each.id or "").rpartition(".")[0] for each in task.subtasks}
        above = re.fullmatch(rf"{re.escape(prefix)}(\d{{1,9}})\D?.*", previous or "")
        numbers = count(int(above[1]) + 1 if above else 1)
        names = (f"{prefix}{number:0{self._digits or 1}}" for number in numbers)
        wanted = [
            stem for stem in stems if len(stems) == 1 and "." in stem and stem not in self._taken
        ]
        name = wanted[0] if wanted else next(each for each in names if each not in self._taken)
        if any(first <= sort_key(name) <= last for first, last in self._ranges):
            return None
        self._taken.add(name)
        return f"T{name}" if self._digits else name

    def _prefix(self, phase: Phase) -> str:
        """OpenSpec wants a task's first number to be that of the outermost numbered heading."""
        number = (*phase.within, phase.id)[0]
        if not number.isdigit() and number not in self._prefixes:
            self._prefixes[number] = next(self._spare)
        return self._prefixes.get(number, number)


_Proposer = Callable[[ChangeReport], Iterable[SafeFix]]
_KINDS: tuple[_Proposer, ...] = (corrections, lambda report: number_tasks(report.plan), notes)


class FixedCopy:
    """Fixes one change in memory. An edit is kept only if a check of the new text bears it out."""

    def __init__(
        self,
        report: ChangeReport,
        check: Callable[[Change], ChangeReport],
        asked: Collection[str] = (),
    ) -> None:
        self._kinds: tuple[_Proposer, ...] = (*_KINDS, partial(repairs, asked=asked))
        self._original = report.plan.change
        self._report = report
        self._check = check
        self._rounds: list[list[SafeFix]] = []
        while readable(report) and self._advance():
            pass

    @property
    def made(self) -> list[SafeFix]:
        return [fix for batch in self._rounds for fix in batch]

    def left(self) -> Iterator[str]:
        """Say why each edit that the report still shows was not made."""
        for claim, fix in _tried(self._report):
            if isinstance(fix, Advice):
                reason = fix.reason
            elif not claim.binding:
                reason = "the claim is only a SHOULD"
            elif not readable(self._report):
                reason = "part of this change cannot be read"
            else:
                reason = "a check of the edited text did not bear it out"
            yield f"{fix.location}: {fix.text.removesuffix(f'; but {reason}')}: {reason}"
        for finding in self._report.findings:
            # An edit is a phrase. A whole sentence only says that none was found.
            if finding.verdict == "violated" and finding.fix and not finding.fix.endswith("."):
                reason = f"a safe fix is for a requirement, and this is `{finding.code}`"
                yield f"{finding.location}: {finding.fix}: {reason}"

    def files(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Yield the path, the old bytes and the new bytes of each file that changes."""
        rounds = [[edit for fix in batch for edit in fix.edits] for batch in self._rounds]
        return edited_files(self._original, rounds)

    def _advance(self) -> bool:
        """Try all fixes of a kind together, for speed, and then one at a time."""
        for propose in self._kinds:
            found = list(propose(self._report))
            together = _on_different_lines(found)
            for batch in ([together] if len(together) > 1 else []) + [[each] for each in found]:
                edits = [edit for fix in batch for edit in fix.edits]
                after = self._check(edited_change(self._report.plan.change, edits))
                if _is_better(after, self._report, batch if propose is notes else ()):
                    self._report = after
                    self._rounds.append(batch)
                    return True
        return False


def _on_different_lines(fixes: Sequence[SafeFix]) -> list[SafeFix]:
    chosen: list[SafeFix] = []
    used: set[str] = set()
    for fix in fixes:
        lines = {str(edit.start) for edit in fix.edits}
        if used.isdisjoint(lines):
            chosen.append(fix)
            used |= lines
    return chosen


def _holding(report: ChangeReport) -> Counter[tuple[str, object]]:
    return Counter(
        (str(result.claim.location), result.claim.form or result.claim.formula)
        for item in report.requirements
        for result in item.claims
        if result.verdict == "holds"
    )


def _faults(report: ChangeReport) -> tuple[int, ...]:
    """Count what the fixes are for, in their order. Each round must lower this, so rounds end."""
    statements = (each for item in report.plan.requirements for each in item.statements)
    return (
        sum(bool(each.refusal) for each in statements),
        sum(not task.id for task in report.plan.tasks),
        report.count("violated") + sum(each.verdict == "violated" for each in report.findings),
        sum(each.code in REPAIRED for each in report.findings),
    )


def _is_better(after: ChangeReport, before: ChangeReport, fixed: Sequence[SafeFix]) -> bool:
    def vacuous(report: ChangeReport) -> int:
        return sum(finding.code == "vacuous-claim" for finding in report.findings)

    gained = {place for place, _ in _holding(after) - _holding(before)}
    return (
        len(after.plan.tasks) == len(before.plan.tasks)
        and len(after.model.doubtful) <= len(before.model.doubtful)
        and _faults(after) < _faults(before)
        and not _holding(before) - _holding(after)
        and all(str(fix.location) in gained for fix in fixed)
        and (not fixed or vacuous(after) <= vacuous(before))
    )


def run(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    """Fix the files on disk, even in a commit hook, whose check then reads what is staged."""
    fixed = False

    def write(options: Namespace) -> int:
        nonlocal fixed
        _write(options)
        fixed = True
        return 0

    code = proceed(
        Namespace(**vars(args) | {"run": _show if args.diff else write, "on_disk": True})
    )
    return proceed(args) if fixed else code


def _fixed_copies(args: Namespace) -> Iterator[tuple[str, ChangeReport, FixedCopy]]:
    """Give each change's fixes, and what to put before its paths if there are several projects."""
    if args.stdin:
        raise InputError("--stdin gives no file to fix", "Give a change in place of --stdin.")
    targets = chosen_targets(args)
    several = len({target.root for target in targets}) > 1
    for target, verifier in zip(
        targets, verifiers(targets, chosen_settings(args), args.plugins), strict=True
    ):
        settings = replace(verifier.settings, compare=False, severity={})

        def check(change: Change, settings: Settings = settings) -> ChangeReport:
            return Verifier(change, settings, args.plugins).report()

        report = check(verifier.plan.change)
        prefix = f"{Path(os.path.relpath(target.root)).as_posix()}/" if several else ""
        yield prefix.removeprefix("./"), report, FixedCopy(report, check, args.fix_code)


def _write(args: Namespace) -> None:
    """Write the safe fixes, and list them on stderr. An unwritable change stops no other."""
    lines, left = list[str](), list[str]()
    for prefix, report, fixes in _fixed_copies(args):
        left += (prefix + line for line in fixes.left())
        try:
            if root := report.plan.change.root:
                edit_files(root, {path: (old, new) for path, old, new in fixes.files()})
                lines += [f"{prefix}{each.edits[0].start}: {each.title}" for each in fixes.made]
        except InputError as error:
            complain(prefix + str(error).splitlines()[0], error.fix)
    _list(f"made {len(lines):,} safe {'fix' if len(lines) == 1 else 'fixes'}", lines, args)
    if left:
        _list("these fixes are left to you", left, args)


def _list(heading: str, lines: Sequence[str], args: Namespace) -> None:
    more = 0 if args.verbose else len(lines) - _MOST_LISTED
    complain(heading, *([*lines[:_MOST_LISTED], f"and {more:,} more"] if more > 0 else lines))


def _show(args: Namespace) -> int:
    """Show the safe fixes as a patch, and give the exit code of the files as they are."""
    text, code, left = "", 0, list[str]()
    for prefix, report, fixes in _fixed_copies(args):
        left += (prefix + line for line in fixes.left())
        code = max(code, report.exit_code)
        for path, *versions in fixes.files():
            text += patch(prefix + path, *map(as_written, versions))
    write_output(text, args.output)
    if not text:
        advice = ["`veriplan check` says what is wrong."] if code else []
        complain("there is no safe fix to make", *advice)
    if left:
        _list("these fixes are left to you", left, args)
    return code
