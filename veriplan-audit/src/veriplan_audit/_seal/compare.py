"""How later terms differ from sealed ones: what they lose, and what they add."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from graphlib import TopologicalSorter
from pathlib import PurePosixPath

from veriplan_audit._contract import plain_path, split_spans
from veriplan_audit._seal.terms import Pins, TaskTerms, Terms

_BATCH = 8192
"""How many tasks are traced at once. All of them would take quadratic memory."""


def weakenings(old: Terms, new: Terms) -> Iterator[str]:
    """Yield each difference that takes an amendment."""
    kept = old["tasks"].keys() & new["tasks"].keys()
    for name, task in old["tasks"].items():
        if name not in kept:
            yield f"{name} was removed"
        else:
            yield from (f"{name} {loss}" for loss in _task(task, new["tasks"][name], kept))
    for pattern in sorted(_patterns(new) - _patterns(old)):
        if pattern.startswith("!"):
            yield f"`protect: {pattern}` is new, and leaves files unprotected"
    yield from _order(old, new, [name for name in old["tasks"] if name in kept])
    yield from _requirements(old, new)
    yield from _pins(old["pins"], new["pins"], _patterns(old))


def additions(old: Terms, new: Terms) -> Iterator[str]:
    """Yield what is allowed, but not held to until the next seal."""
    for name, task in new["tasks"].items():
        if not (before := old["tasks"].get(name)):
            yield f"{name} is new"
            continue
        for check in task["checks"]:
            if check not in before["checks"]:
                yield f"{name} has the new check `{check['command']}`"
        for bullet in _bullets(task):
            if bullet not in _bullets(before):
                yield f"{name} has the new `{bullet}`"
    for name, requirement in new["requirements"].items():
        if name not in old["requirements"]:
            yield f"the requirement {name} is new"
        elif requirement != old["requirements"][name]:
            yield f"the requirement {name} differs in its scenarios or tasks"
    for name in sorted(new["pins"]["files"].keys() - old["pins"]["files"].keys()):
        yield f"{name} is not pinned yet"


def _patterns(terms: Terms) -> set[str]:
    return {pattern for task in terms["tasks"].values() for pattern in split_spans(task["protect"])}


def _bullets(task: TaskTerms) -> list[str]:
    """An older seal may hold several paths as one."""
    return [
        *task["notes"],
        *(f"exists: {path}" for path in split_spans(task["exists"])),
        *(f"protect: {each}" for each in split_spans(task["protect"]) if not each.startswith("!")),
    ]


def _task(old: TaskTerms, new: TaskTerms, kept: Collection[str]) -> Iterator[str]:
    if old["text"] != new["text"]:
        yield f'was reworded; it said "{old["text"]}"'
    if old["group"] != new["group"]:
        yield "became a group" if new["group"] else "is no longer a group"
    elif _guards(old, kept) != _guards(new, kept):
        yield "runs under other conditions: `needs` or `on-failure` changed"
    for check in old["checks"]:
        if check not in new["checks"]:
            yield f"had the check `{check['command']}`, which was removed or changed"
    if new["manual"] and not old["manual"]:
        yield "has a new `manual:`, which excuses it from proof"
    yield from (f"lost `{bullet}`" for bullet in _bullets(old) if bullet not in _bullets(new))


def _guards(task: TaskTerms, kept: Collection[str]) -> set[tuple[str, frozenset[str]]]:
    """A guard on new tasks alone still counts, for it could have a sealed task skipped."""
    return {
        (guard["kind"], frozenset(name for name in guard["tasks"] if name in kept))
        for guard in task["guards"]
    }


def _order(old: Terms, new: Terms, tasks: list[str]) -> Iterator[str]:
    if old["waits"] == new["waits"]:
        return
    counts: Counter[tuple[str, str]] = Counter()
    latest: dict[tuple[str, str], str] = {}
    for start in range(0, len(tasks), _BATCH):
        batch = tasks[start : start + _BATCH]
        before, after = _ancestors(old["waits"], batch), _ancestors(new["waits"], batch)
        for name in tasks:
            was, now = before.get(name, 0), after.get(name, 0)
            for changed, words in ((was & ~now, "no longer waits"), (now & ~was, "now waits")):
                if changed:
                    counts[name, words] += changed.bit_count()
                    latest[name, words] = batch[changed.bit_length() - 1]
    for (name, words), count in counts.items():
        more = f" and {count - 1} more" if count > 1 else ""
        yield f"{name} {words} for {latest[name, words]}{more}"


def _ancestors(waits: dict[str, list[str]], tasks: list[str]) -> dict[str, int]:
    """Give each node the set of those `tasks` that are before it, as an integer."""
    bits = {name: 1 << at for at, name in enumerate(tasks)}
    found: dict[str, int] = {}
    for node in TopologicalSorter(waits).static_order():
        found[node] = 0
        for each in waits.get(node, ()):
            found[node] |= found[each] | bits.get(each, 0)
    return found


def _requirements(old: Terms, new: Terms) -> Iterator[str]:
    for name, before in old["requirements"].items():
        if not (after := new["requirements"].get(name)):
            yield f"the requirement {name} was removed"
            continue
        if before["text"] != after["text"]:
            yield f"the requirement {name} was changed"
        for scenario in before["scenarios"]:
            if scenario not in after["scenarios"]:
                yield f'the scenario "{"".join(scenario[:1])}" of {name} was removed or changed'
        for task in sorted(set(before["covered_by"]) - set(after["covered_by"])):
            yield f"{task} no longer covers {name}"


def _pins(old: Pins, new: Pins, patterns: Collection[str]) -> Iterator[str]:
    for name, sealed in old["files"].items():
        if (found := new["files"].get(name)) != sealed:
            yield f"the protected file {name} was {'changed' if found else 'removed'}"
    for name, sealed in old["sections"].items():
        if new["sections"].get(name) != sealed:
            yield f"the test runner's settings in {name} were changed"
    appeared = set(old["absent"]) - set(new["absent"])
    for name in new["files"].keys() - old["files"].keys():
        path = PurePosixPath(name)
        if path.name == "conftest.py" and name not in map(plain_path, patterns):
            if any(map(path.is_relative_to, old["closed"])):
                appeared.add(name)
    for name in sorted(appeared):
        yield f"{name} is new, and can change what the sealed checks do"
    for name in sorted(set(old["closed"]) - set(new["closed"])):
        yield f"{name} is no longer watched for a new conftest.py"
