"""Running every task's checks again, and judging each task by them, its box and the log."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone

from veriplan import Verifier
from veriplan.wording import listing
from veriplan_audit._audit.result import Audit, Kind, Problem, Standing, TaskResult, worst
from veriplan_audit._checker import Checker
from veriplan_audit._contract import Contract, Duty, plain_path
from veriplan_audit._process import Result
from veriplan_audit._progress import History, Progress
from veriplan_audit._workspace import Watch, watched
from veriplan_plans.kiro.marks import is_optional


class Tasks:
    """With a seal, `progress` comes from the log. Without, it comes from the ticks."""

    def __init__(
        self, found: Audit, verifier: Verifier, contract: Contract, progress: Progress, log: History
    ) -> None:
        self._found = found
        self._verifier = verifier
        self._duties = contract.duties
        self._progress = progress
        self._log = log

    def judge(self, checker: Checker, guarded: Iterable[str] = ()) -> None:
        found, duties = self._found, self._duties
        if not duties:
            found.problems.append(
                Problem("unverified", "the plan has no task, so nothing is proven")
            )
        results = self._rerun(checker, guarded)
        for at, duty in duties.items():
            for kind, text in self._faults(at, duty, results.get(at)):
                found.problems.append(Problem(kind, f"{duty.task.label} {text}", at))
            owed = at in results and (found.seal or duty.checks)
            if owed and (error := duty.missing_check):
                found.problems.append(Problem("unverified", error.message, at))
        standings: dict[int | None, Standing] = dict.fromkeys(results, "proven")
        for problem in sorted(found.problems, key=lambda each: each.fails):
            standings[problem.task] = problem.standing
        for at, duty in duties.items():
            own = worst(standings.get(it, "skipped") for it in (at, *self._progress.members(at)))
            signer = self._signer(at, duty) if at in results else None
            checks = results.get(at, ())
            found.tasks[at] = TaskResult(duty.task, own, checks, tuple(duty.manual), signer)

    def _owes(self, at: int) -> bool:
        """Kiro marks the tasks that may be left out. A seal holds the work to them all the same."""
        plan = self._verifier.plan
        if not self._found.seal and plan.change.layout == "kiro" and not plan.tasks[at].checked:
            if any(is_optional(plan.tasks[each]) for each in plan.directory.lineage(at)):
                return False
        return not self._progress.is_skipped(at)

    def _rerun(self, checker: Checker, guarded: Iterable[str]) -> dict[int, tuple[Result, ...]]:
        """Files are compared after each check, so none can undo an earlier one's edit."""
        root, verifier = checker.root, self._verifier
        runs = any(duty.checks for duty in self._duties.values())
        watch = Watch(root, watched(root, verifier.plan.change, guarded) if runs else ())

        def results(at: int, duty: Duty) -> Iterator[Result]:
            for check in duty.checks:
                if check.once:
                    problem = None if self._log.stands(at, check) else "has no pass in the log"
                    yield Result(check.command, None, "", 0, problem, recorded=True)
                    continue
                yield checker.run(check)
                if names := listing(watch.changed()):
                    message = f"the check `{check.command}` of {duty.task.label} changed {names}"
                    self._found.problems.append(Problem("changed-files", message, at))
            for path in duty.exists:
                exists = os.path.exists(root / plain_path(path))
                yield Result(
                    f"exists: {path}", None, "", 0, None if exists else "finds no such file"
                )

        order = filter(self._owes, verifier.model.in_order(self._duties))
        return {at: tuple(results(at, self._duties[at])) for at in order}

    def _signer(self, at: int, duty: Duty) -> str | None:
        """Name who vouched for a manual task, and have the report say so."""
        if not (duty.manual and (record := self._log.sign_off(at, duty))):
            return None
        day = f"{datetime.fromtimestamp(record['time'], timezone.utc):%Y-%m-%d}"
        word = f"the word of {record['by']}, given on {day}"
        self._found.notes.append(f"{duty.task.label} rests on {word}: {'; '.join(duty.manual)}")
        return str(record["by"])

    def _faults(
        self, at: int, duty: Duty, results: Sequence[Result] | None
    ) -> Iterator[tuple[Kind, str]]:
        """Say what is wrong with a task, whose `results` are None if the run skipped it."""
        ticked, status = duty.task.checked, self._progress.statuses[at]
        if results is None:
            if ticked:
                yield "false-tick", "is ticked, but the run skipped it"
            return
        yield from (self._failure(at, duty, each) for each in results if not each.passed)
        if not self._log.sign_off(at, duty):
            how = f"Record who did it: `veriplan run {duty.task.id} --manual --by NAME`."
            yield from (("unverified", f"is manual: {each}. {how}") for each in duty.manual)
        if not self._found.seal:
            if self._progress.has_box(at) and not ticked:
                yield "unfinished", "is not ticked"
            elif not (ticked or duty.task.subtasks or results):
                yield "unverified", "has neither a box nor a check"
        elif duty.rests_on_members:
            return
        elif ticked and status != "succeeded":
            proof = (
                "the log has no try of it" if status == "pending" else "its last try did not pass"
            )
            yield "false-tick", f"is ticked, but {proof}"
        elif not ticked and (status != "succeeded" or self._progress.has_box(at)):
            yield "unfinished", "is not done"

    def _failure(self, at: int, duty: Duty, result: Result) -> tuple[Kind, str]:
        failure = f"`{result.command}` {result.problem}"
        if result.recorded and not self._found.seal:
            return "unverified", f"cannot be checked again, and {failure}"
        if not duty.task.checked:
            return "failed-check", f"fails: {failure}"
        if any(it.command == result.command and self._log.stands(at, it) for it in duty.checks):
            advice = "If a later task is meant to undo it, write `verify-once:`."
            return "regressed", f"passed in its turn, but now {failure}. {advice}"
        return "false-tick", f"is ticked, but {failure}"
