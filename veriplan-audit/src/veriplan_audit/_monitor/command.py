"""`veriplan monitor`: a line out for each thing that an event settles."""

from __future__ import annotations

import json
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from veriplan import Form, InputError, Location, Requirement, Target, Verifier, printable
from veriplan.cli import write_output
from veriplan.logic import MEANING
from veriplan.model import GaveUpError, Guard, Meter
from veriplan_audit._change import one_change
from veriplan_audit._contract import Check, code_span
from veriplan_audit._log import LOG_FILE, Log, audit_key
from veriplan_audit._monitor.engine import Monitor, Notice, Standing
from veriplan_audit._monitor.events import read_events
from veriplan_audit._process import run_check
from veriplan_audit._progress import History
from veriplan_reductions.outcomes import endings

FORMAT_VERSION = 1
_KEY = re.compile(r"[*_]{0,2}on-violation[*_]{0,2}[:：][*_]{0,2}", re.IGNORECASE)


_Events = Iterator[tuple[int, str | int, str, float | None]]


def run(args: Namespace) -> int:
    target, verifier = one_change(args, needs_code=args.run_actions)
    events = _logged(target, verifier) if args.events is None else _streamed(args.events)
    session = _Session(args, target, verifier)
    session.begin()
    for event in events:
        try:
            session.feed(*event)
        except InputError as error:
            name = "<stdin>" if args.events == "-" else args.events or LOG_FILE
            raise InputError(error.message, error.fix, Location(name, event[0])) from None
    return session.end()


def _logged(target: Target, verifier: Verifier) -> _Events:
    log = Log(target, audit_key(target.root))
    if not log.exists:
        fix = "Record work with `veriplan run ID`, or give --events FILE."
        raise InputError("this change has no evidence log", fix, log.location)
    history = History(verifier.model, log.trusted().records)
    for number, event in enumerate(history.events(regressions=True), 1):
        yield number, *event


def _streamed(name: str) -> _Events:
    try:
        if name == "-":
            yield from read_events(sys.stdin.buffer, "<stdin>")
        else:
            with Path(name).open("rb") as stream:
                yield from read_events(stream, name)
    except OSError as error:
        fix = "Give --events a file of JSON lines, or - for stdin."
        raise InputError(f"cannot read {name}: {error.strerror}", fix) from error


class _Session:
    """Feeds a monitor, prints what it says, and runs the actions."""

    def __init__(self, args: Namespace, target: Target, verifier: Verifier) -> None:
        self._args = args
        self._root = target.code_root
        self._verifier = verifier
        self._monitor = Monitor(verifier, infer_skips=args.events is None)
        self._actions = {each.id: _actions_of(each) for each in verifier.plan.requirements}
        self._events = self._illegal = 0

    def begin(self) -> None:
        watched = set()
        for standing in self._monitor.verdicts:
            if standing.verdict == "not-monitored":
                self._standing("not-monitored", standing, standing.reason)
                continue
            watched.add(standing.requirement.id)
            if _is_idle(self._verifier, standing):
                reason = "no run of the plan can trigger this monitor"
                self._standing("untriggerable", standing, reason)
        for name, actions in self._actions.items():
            if actions and name not in watched:
                message = f"{name}: it has an on-violation command, but no monitored claim"
                self._say("untriggerable", message, requirement=name)

    def feed(self, line: int, task: str | int, status: str, time: float | None) -> None:
        self._events += 1
        for notice in self._monitor.feed(task, status, time):
            self._notice(notice, line)

    def end(self) -> int:
        for notice in self._monitor.finish():
            self._notice(notice, None)
        standings = self._monitor.verdicts
        for standing in standings:
            if standing.verdict == "open":
                self._standing("open", standing, standing.reason)
        tally = Counter(each.verdict for each in standings)
        counts = {name: tally[name] for name in ("holds", "violated", "open", "not-monitored")}
        totals = {"events": self._events, "illegal": self._illegal, **counts}
        code = self._exit_code()
        message = ", ".join(f"{name} {count}" for name, count in totals.items())
        self._say("summary", message, counts=totals, exit_code=code)
        return code

    def _exit_code(self) -> int:
        binding = [each for each in self._monitor.verdicts if each.claim.binding]
        if any(each.claim.problem for each in binding):
            return 2
        return 1 if self._illegal or any(each.verdict == "violated" for each in binding) else 0

    def _notice(self, notice: Notice, line: int | None) -> None:
        if notice.standing is None:
            self._illegal += 1
            self._say(notice.kind, notice.message, line)
            return
        standing = notice.standing
        self._standing(notice.kind, standing, None, line if standing.event else None)
        if notice.kind == "violated":
            self._act(standing.requirement.id, line)

    def _act(self, requirement: str, line: int | None) -> None:
        for action in self._actions.pop(requirement, ()):
            result = run_check(action, self._root) if self._args.run_actions else None
            outcome = (result.problem or "ran") if result else "is not run without --run-actions"
            message = f"`{action.command}` {outcome}"
            self._say(
                "action", message, line, requirement=requirement, result=result and asdict(result)
            )

    def _standing(
        self, kind: str, standing: Standing, reason: str | None, line: int | None = None
    ) -> None:
        claim, name = standing.claim, standing.requirement.id
        message = f"{name}: {' '.join(claim.text.split())}" + (f" ({reason})" if reason else "")
        place = {"file": claim.location.file, "line": claim.location.line}
        about = {"text": claim.text, "reading": claim.reading, "binding": claim.binding, **place}
        self._say(kind, message, line, requirement=name, claim=about, reason=reason)

    def _say(self, kind: str, message: str, line: int | None = None, **fields: object) -> None:
        if self._args.format == "json":
            head = {"format_version": FORMAT_VERSION, "kind": kind, "event": line}
            text = json.dumps({**head, "message": message, **fields})
        else:
            heading = f"{kind} at event {line}" if line else kind
            text = printable(f"{heading}: {message}")
        write_output(text + "\n", None)
        sys.stdout.flush()


def _actions_of(requirement: Requirement) -> list[Check]:
    """Read the bullets "on-violation: `command`" of a requirement's body."""
    actions = []
    for passage in requirement.body:
        if found := _KEY.match(passage.text):
            command, rest = code_span(passage.text[found.end() :].replace("\n", " ").strip())
            if not command or rest not in ("", ".", "。"):
                fix = "Write on-violation: `command`, with nothing after it."
                raise InputError("cannot read this action", fix, passage.location)
            actions.append(Check(command, location=passage.location))
    return actions


def _is_idle(verifier: Verifier, standing: Standing) -> bool:
    """Whether a claim's condition is known never to happen while the work keeps to the plan."""
    claim = standing.claim
    if claim.form and claim.form.kind == "deadline":
        return _never_timed(verifier, claim.form)
    return claim.condition is not None and any(
        (finding.code, finding.location) == ("vacuous-claim", claim.location)
        for finding in verifier.result(standing.requirement).findings
    )


def _never_timed(verifier: Verifier, form: Form[str]) -> bool:
    model, meter = verifier.model, Meter(verifier.settings.budget)
    sides = map(model.plan.directory.all_members, filter(None, (form.left, form.right)))
    both_run = tuple(Guard(tasks, MEANING["done"], True) for tasks in sides)
    try:
        return not endings(model, (), both_run, meter)
    except GaveUpError:
        return False
