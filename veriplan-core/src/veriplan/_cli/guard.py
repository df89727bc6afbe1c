"""What every command asks the project and the plugins before it writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from veriplan._cli.streams import complain
from veriplan._data.finding import Finding
from veriplan._data.source import InputError
from veriplan._engine.plugins import Plugins
from veriplan._files.guard import Guard, guarded
from veriplan.layout import Target, everything_in, find_root, find_targets, layouts

T = TypeVar("T")


def command_guard(plugins: Plugins) -> Guard:
    def warn(root: Path, contents: Mapping[str, bytes]) -> None:
        for warning in edit_warnings(root, contents, plugins):
            complain(*warning.splitlines())

    return Guard(partial(_plan_files, plugins), warn)


def edit_warnings(root: Path, contents: Mapping[str, bytes], plugins: Plugins) -> list[str]:
    """Ask what would break if these files, named from `root`, held these bytes."""
    return _ask(plugins, "veriplan_before_edit", str, root=root, contents=contents)


def _ask(plugins: Plugins, hook: str, kind: type[T], **arguments: object) -> list[T]:
    """A plugin that cannot answer stops the write."""
    faults: list[Finding] = []
    answers = [answer for _, answer in plugins.gather(hook, kind, faults, **arguments)]
    if faults:
        raise InputError(faults[0].message, faults[0].fix or "", faults[0].location)
    return answers


def _plan_files(plugins: Plugins, output: Path, near: Iterable[Path]) -> Iterator[Path]:
    """Read the plans: whatever that opens is theirs, even a file that turns out to be damaged."""
    reading = command_guard(plugins)
    targets: set[Target] = set()
    with suppress(InputError):  # It may be in a change that is in no project.
        folder = next(filter(Path.exists, output.parents))
        targets.update(find_targets([folder], folder))
    for root in set(filter(None, map(find_root, {path.parent for path in (output, *near)}))):
        targets.update(everything_in(root))
        for layout in (each for each in layouts() if each.holds(root)):
            targets.update(layout.active(root))  # Even those that the project does not check.
            yield from layout.kept_files(root, output)
    for loose in (each for each in targets if each.folder == each.root):
        yield from loose.layout.kept_files(loose.root, output)
    for target in targets:
        with guarded(reading):
            change = target.read()
        yield from _ask(plugins, "veriplan_plan_files", Path, change=change)
    yield from map(Path, reading.inputs)
