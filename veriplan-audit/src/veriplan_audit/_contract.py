"""What each task must prove, from the bullets under it, and which requirements that covers.

- verify: `pytest tests/test_api.py` (exit: 0; output: "3 passed"; timeout: 2m)
- verify-once: `./status.sh` (output: "maintenance is on")
- existed: the limit is old, and only its spec is new
- manual: needs a person with the hardware
- exists: dist/app.whl
- covers: api::Rate limit
- protect: tests/**, !app.py
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from veriplan import InputError, Location, Passage, Plan, Task, Verifier
from veriplan.wording import folded
from veriplan_audit._shell.exits import does_nothing, hides_failure, substitutes
from veriplan_audit._unread import key_meant
from veriplan_plans.durations import read_seconds

DEFAULT_SECONDS = 600.0
_LONGEST_CHECK = 10_000
_BULLET = re.compile(
    r"[*_]{0,2}([A-Za-z]{4,10}(?:[-_ ][Oo]nce)?)[*_]{0,2} ?(?::[*_]{0,2}(?![^\s`])|：[*_]{0,2})"
)
_PLAIN_KEY = re.compile(r"[*_A-Za-z-]+:")
_OPTION = re.compile(
    r"""\s*(exit|output|timeout)\s*[:：](?:\s*"([^"]*)"\s*|\s*`([^`]*)`\s*|([^;；"`]+))"""
)
_HOW = 'Write verify: `command`, and perhaps (exit: 0; output: "text"; timeout: 2m).'


@dataclass(frozen=True, slots=True)
class Check:
    command: str
    exit_code: int = 0
    output: str | None = None
    """Text that its output must hold."""
    seconds: float = DEFAULT_SECONDS
    location: Location | None = field(default=None, compare=False)
    once: bool = False
    """It is of a passing state, so its record in the log stands for it."""

    @property
    def flaw(self) -> str | None:
        """Say why a pass would prove nothing, if so."""
        if does_nothing(self.command) and not (self.output and substitutes(self.command)):
            return f"`{self.command}` tests nothing"
        if self.output is None and hides_failure(self.command, self.exit_code):
            return f"`{self.command}` tests nothing: its last part hides a failure"
        return None


@dataclass(slots=True)
class Duty:
    task: Task
    checks: list[Check] = field(default_factory=list)
    manual: list[str] = field(default_factory=list)
    """The reasons why a person must check it."""
    exists: list[str] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)
    protect: list[str] = field(default_factory=list)
    existed: list[str] = field(default_factory=list)
    """The reasons why its checks may pass with no work."""

    @property
    def rests_on_members(self) -> bool:
        """Whether it is a group that asks for nothing beyond its members."""
        return bool(self.task.subtasks) and not (self.checks or self.manual or self.exists)

    @property
    def missing_check(self) -> InputError | None:
        """Say why nothing could prove the task, so that it cannot be sealed or run, if so."""
        if self.manual or (self.task.subtasks and not self.checks):
            return None
        if not all(check.flaw for check in self.checks):
            return None
        message = f"{self.task.label} has no check"
        if self.checks:
            message += f" ({self.checks[0].flaw})"
        elif self.exists:
            message += " (`exists:` is never enough alone)"
        fix = "Add verify: `command` that fails until it is done, or manual: and the reason."
        return InputError(message, fix, self.task.location)


@dataclass(slots=True)
class Contract:
    duties: dict[int, Duty]
    """For every task and group, by position."""
    read: list[Location]
    """The bullets that were read."""
    errors: list[InputError]
    """Those that name a key, but cannot be read."""

    @property
    def existed(self) -> list[str]:
        return [reason for duty in self.duties.values() for reason in duty.existed]


def read_contract(plan: Plan, *, plain_only: bool = False) -> Contract:
    """Read the bullets; with `plain_only`, just those whose colon is written plainly."""
    contract = Contract({}, [], [])
    for position, task in enumerate(plan.tasks):
        duty = contract.duties[position] = Duty(task)
        for bullet in task.bullets:
            if plain_only and not _PLAIN_KEY.match(bullet.text):
                continue
            try:
                if _read_bullet(bullet, duty):
                    contract.read.append(bullet.location)
            except InputError as error:
                contract.errors.append(error)
    return contract


def code_span(text: str) -> tuple[str, str]:
    """Split text into the code span that it starts with, which may be empty, and the rest."""
    fence = text[: len(text) - len(text.lstrip("`"))]
    code, closed, rest = text[len(fence) :].partition(fence or "\0")
    return (code.strip(), rest.strip()) if closed else ("", text)


def plain_path(written: str) -> str:
    r"""Read a path or a glob. With no `/` in it, `\` is a separator, and else Markdown's escape."""
    return written.replace("\\", "" if "/" in written or written.startswith("\\") else "/")


def _read_bullet(bullet: Passage, duty: Duty) -> bool:
    """Add a bullet to a duty, if it starts with a key. Say whether it does."""
    found = _BULLET.match(bullet.text)
    if not (found and (key := key_meant(found[1]))):
        return False
    value, place = bullet.text[found.end() :].replace("\n", " ").strip(), bullet.location
    if key != found[1].lower():
        message = f"`{found[1]}:` is not a key, so it checks nothing"
        raise InputError(message, f"Write `{key}:`.", place)
    if not value:
        raise InputError(f"`{key}:` has nothing after it", "Complete it, or remove it.", place)
    match key:
        case "verify" | "verify-once" if len(value) > _LONGEST_CHECK:
            message = f"this check passes the limit of {_LONGEST_CHECK:,} characters"
            raise InputError(message, "Put it in a script.", place)
        case "verify" | "verify-once":
            if not (check := _read_check(value)):
                raise InputError("cannot read this check", _HOW, place)
            duty.checks.append(replace(check, location=place, once=key != "verify"))
        case "existed":
            duty.existed.append(value)
        case "manual":
            duty.manual.append(value)
        case "covers":  # A title may hold commas, so several must be in backticks.
            duty.covers += _quoted(value) or [value]
        case "exists":
            duty.exists += _paths(value)
        case "protect":
            duty.protect += _paths(value)
    return True


def _quoted(value: str, separators: str = ",，、 ") -> list[str]:
    """List the items of a value that is all code spans."""
    if not re.fullmatch(f"(?:`[^`]+`[{separators}]*)+", value):
        return []
    return [name for item in value.split("`")[1::2] if (name := item.strip())]


def _paths(value: str) -> list[str]:
    return split_spans(_quoted(value, ", ") or value.split(","))


def split_spans(items: Iterable[str]) -> list[str]:
    """Split paths at `、` or `，` between code spans. Anywhere else, it is part of a name."""
    parts = (part for item in items for part in re.split("`[，、 ]+`", item))
    return [name for part in parts if (name := part.strip(" `"))]


def _read_check(value: str) -> Check | None:
    command, rest = code_span(value)
    rest = rest.removesuffix(".").removesuffix("。")
    if not command or (rest and not (rest[0] in "(（" and rest[-1] in ")）")):
        return None
    check, options, at = Check(command), rest[1:-1].strip(), 0
    while at < len(options):
        found = _OPTION.match(options, at)
        if not found or options[found.end() : found.end() + 1] not in ("", ";", "；"):
            return None
        text, at = found[2] or found[3] or (found[4] or "").strip(), found.end() + 1
        if found[1] == "output" and text:
            check = replace(check, output=text)
        elif found[1] == "exit" and re.fullmatch(r"[0-9]{1,3}", text):
            check = replace(check, exit_code=int(text))
        elif found[1] == "timeout" and (seconds := read_seconds(text)):
            check = replace(check, seconds=float(seconds))
        else:
            return None
    return check


def _titles(plan: Plan) -> dict[str, list[str]]:
    """Map each way to write a requirement after `covers:` to the ids that it could mean."""
    found = defaultdict(list)
    for requirement in plan.requirements:
        for name in {_title_key(requirement.id), _title_key(requirement.title)}:
            found[name].append(requirement.id)
    return dict(found)


def _title_key(text: str) -> str:
    return folded(text.strip("`"))


def coverage(verifier: Verifier, contract: Contract) -> dict[str, list[int]]:
    """List for every requirement the tasks that it names, and those that say they cover it."""
    plan, known = verifier.plan, _titles(verifier.plan)
    found: dict[str, set[int]] = {}
    for requirement in plan.requirements:
        names = (name for claim in verifier.claims(requirement) for name in claim.tasks)
        found[requirement.id] = set(plan.directory.all_members(names))
    for position, duty in contract.duties.items():
        for name in duty.covers:
            if len(meant := known.get(_title_key(name), [])) == 1:
                found[meant[0]].add(position)
    return {name: sorted(positions) for name, positions in found.items()}


def gaps(plan: Plan, contract: Contract, covered: dict[str, list[int]]) -> Iterator[InputError]:
    """Yield each reason why a contract is not fit to seal."""
    if not plan.tasks:
        yield InputError("this change has no tasks", "Write them first.")
    files: dict[int, str] = {}  # Evidence names a task without an id by its line alone.
    for place in (task.location for task in plan.tasks if not task.id):
        if files.setdefault(place.line, place.file) != place.file:
            message = "this task has no id, and nor has one on the same line of another file"
            yield InputError(message, "Number them with `veriplan check --fix`.", place)
    known = _titles(plan)
    for duty in contract.duties.values():
        task = duty.task
        if not task.subtasks and (error := duty.missing_check):
            yield error
        for name in duty.covers:
            if len(meant := known.get(_title_key(name), [])) != 1:
                what = "more than one requirement" if meant else "no requirement of this change"
                choices = meant or [each.id for each in plan.requirements[:8]]
                fix = f"Write one of: {'; '.join(choices)}." if choices else "Remove the bullet."
                yield InputError(f"`covers: {name}` names {what}", fix, task.location)
        for pattern in duty.protect:
            bare = plain_path(pattern.removeprefix("!"))
            if not bare or bare.startswith("/") or ".." in bare.split("/"):
                message = f"`protect: {pattern}` names no path in the project"
                yield InputError(message, "Write it from the project's folder.", task.location)
    for requirement in plan.requirements:
        if requirement.binding and not covered[requirement.id]:
            fix = f"Add the bullet `covers: {requirement.id}` to the task that proves it."
            yield InputError(f"no task covers {requirement.id}", fix, requirement.location)
