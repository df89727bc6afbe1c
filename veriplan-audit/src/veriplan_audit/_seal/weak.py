"""What a seal accepts, but its author should hear of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from veriplan import Target
from veriplan_audit._code import at_code
from veriplan_audit._contract import Contract, Duty, plain_path
from veriplan_audit._seal.named import Named
from veriplan_audit._seal.paths import expand, name_of
from veriplan_audit._seal.terms import Pins


def weak_spots(target: Target, contract: Contract, pins: Pins) -> Iterator[str]:
    target = at_code(target)

    def any_pinned(paths: Iterable[Path]) -> bool:
        return any(name_of(target, path) in pins["files"] for path in paths)

    @cache
    def command_pins(command: str) -> bool:
        named = Named(target.root)
        named.read(command, target.root)
        return any_pinned((*named.files, *named.shadows))

    @cache
    def pattern_pins(pattern: str) -> bool:
        return any_pinned(expand(target.root, plain_path(pattern)))

    if not (pins["files"] or any(duty.checks for duty in contract.duties.values())):
        yield "no file is pinned, as no task has a check."
    for duty in contract.duties.values():
        for warning in _of_duty(duty, command_pins, pattern_pins):
            yield f"{duty.task.location}: {warning}"


def _of_duty(
    duty: Duty, command_pins: Callable[[str], bool], pattern_pins: Callable[[str], bool]
) -> Iterator[str]:
    task = duty.task
    if not (task.id or duty.rests_on_members):
        yield "this task has no id, so it cannot be run. Number it, which takes an amendment."
    yield from (f"{check.flaw}." for check in duty.checks if check.flaw)
    patterns = [each for each in duty.protect if not each.startswith("!")]
    commands = [check.command for check in duty.checks]
    if any(map(pattern_pins, patterns)) or any(map(command_pins, commands)):
        for pattern in patterns:
            if not pattern_pins(pattern):
                yield f"`protect: {pattern}` pins no file. Correct it, or seal again later."
    elif patterns or commands:
        yield (
            f"no file is pinned for {task.label}, so its checks could be gutted unseen. "
            "Add `protect:`, or seal again once its tests exist."
        )
