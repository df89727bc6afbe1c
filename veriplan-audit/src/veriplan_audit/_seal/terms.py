"""What a seal holds the work to, as the JSON that it is stored in, and how later terms differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from graphlib import TopologicalSorter
from pathlib import PurePosixPath
from typing import TypedDict

from veriplan import Plan, Requirement, Target, Verifier
from veriplan.model import Guard
from veriplan.wording import listing
from veriplan_audit._contract import Check, Contract, Duty, plain_path, split_spans
from veriplan_audit._seal.history import Code, keep_inherited
from veriplan_audit._seal.pins import CONFTEST, OFF, WHOLE, Parts, Pins, take_pins
from veriplan_audit._tests.source import NO_SET_UP

_BATCH = 8192
"""How many tasks are traced at once. All of them would take quadratic memory."""


class _Once(TypedDict, total=False):
    once: bool
    """Only if true. Version 1 has none of the keys that are optional here."""


class _Existed(TypedDict, total=False):
    existed: list[str]


class _OnCode(TypedDict, total=False):
    code: Code
    """In the first sealing alone."""


class CheckTerms(_Once):
    command: str
    exit: int
    output: str | None
    seconds: float


class GuardTerms(TypedDict):
    kind: str
    tasks: list[str]


class TaskTerms(_Existed):
    text: str
    group: bool
    guards: list[GuardTerms]
    notes: list[str]
    """Those that are not about order."""
    checks: list[CheckTerms]
    manual: list[str]
    exists: list[str]
    protect: list[str]


class RequirementTerms(TypedDict):
    text: list[str]
    scenarios: list[list[str]]
    covered_by: list[str]


class Terms(TypedDict):
    tasks: dict[str, TaskTerms]
    waits: dict[str, list[str]]
    """The model's graph. A node that is no task only joins its waits."""
    requirements: dict[str, RequirementTerms]
    pins: Pins


class Entry(_OnCode):
    """One sealing. Its digest covers the one before, and so all of them."""

    time: float
    previous: str | None
    reason: str | None
    """Set if it is an amendment."""
    terms: Terms


def take_terms(
    target: Target,
    verifier: Verifier,
    contract: Contract,
    covered: dict[str, list[int]],
    earlier: Terms | None,
) -> tuple[Terms, list[str]]:
    """Give the terms as they are now, and name the sealed tests that the main branch changed."""
    pins = take_pins(target, verifier.plan.change, contract, earlier["pins"] if earlier else None)
    inherited = keep_inherited(target.code_root, earlier["pins"], pins) if earlier else []
    plan, model = verifier.plan, verifier.model
    names = list(_task_names(plan))
    names += (f"#{number}" for number in range(len(model.waits) - len(names)))
    terms = Terms(
        tasks={
            names[at]: _task_terms(duty, list(_guard_terms(model.guards[at], names)))
            for at, duty in contract.duties.items()
        },
        waits={names[at]: [names[each] for each in waits] for at, waits in enumerate(model.waits)},
        requirements={
            each.id: _requirement_terms(each, [names[at] for at in covered[each.id]])
            for each in plan.requirements
        },
        pins=pins,
    )
    return terms, inherited


def _plain(text: str) -> str:
    return " ".join(text.split())


def _task_names(plan: Plan) -> Iterator[str]:
    """Name tasks so that no name depends on a line number."""
    seen = Counter[str]()
    for task in plan.tasks:
        name = task.label if task.id else f'"{_plain(task.text)}"'
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def _guard_terms(guards: Sequence[Guard], names: Sequence[str]) -> Iterator[GuardTerms]:
    for guard in guards:
        kind = f"{'some' if guard.wanted else 'none'} {' or '.join(sorted(guard.statuses))}"
        tasks = sorted(names[at] for at in guard.tasks)
        # `needs: A, B` is one guard or two, as it is written.
        for part in [[task] for task in tasks] if "skipped" in guard.statuses else [tasks]:
            yield GuardTerms(kind=kind, tasks=part)


def _task_terms(duty: Duty, guards: list[GuardTerms]) -> TaskTerms:
    terms = TaskTerms(
        text=_plain(duty.task.text),
        group=bool(duty.task.subtasks),
        guards=guards,
        notes=sorted(
            _plain(str(note)) for note in duty.task.markers + duty.task.notes if not note.targets
        ),
        checks=list(map(_check_terms, duty.checks)),
        manual=duty.manual,
        exists=sorted(duty.exists),
        protect=sorted(duty.protect),
    )
    if duty.existed:
        terms["existed"] = duty.existed
    return terms


def _check_terms(check: Check) -> CheckTerms:
    terms = CheckTerms(
        command=check.command, exit=check.exit_code, output=check.output, seconds=check.seconds
    )
    if check.once:
        terms["once"] = True
    return terms


def _requirement_terms(requirement: Requirement, tasks: list[str]) -> RequirementTerms:
    texts = [
        *(passage.text for passage in requirement.body),
        *(f"{block.language}: {block.source.text}" for block in requirement.blocks),
        *(statement.text for statement in requirement.statements if not statement.implied),
    ]
    return RequirementTerms(
        text=list(dict.fromkeys(map(_plain, texts))),
        scenarios=[
            [_plain(scenario.title), *(_plain(step.text) for step in scenario.steps)]
            for scenario in requirement.scenarios
        ],
        covered_by=sorted(tasks),
    )


def weakenings(old: Terms, new: Terms) -> Iterator[str]:
    """Yield each difference that takes an amendment."""
    kept = old["tasks"].keys() & new["tasks"].keys()
    for name, task in old["tasks"].items():
        if name not in kept:
            yield f"{name} was removed"
        else:
            yield from (f"{name} {loss}" for loss in _task_losses(task, new["tasks"][name], kept))
    for pattern in sorted(_patterns(new) - _patterns(old)):
        if pattern.startswith("!"):
            yield f"`protect: {pattern}` is new, and leaves files unprotected"
    if _excused(new) and not _excused(old):
        yield "`existed:` is new, and excuses the checks from seeing any work"
    yield from _order_changes(old, new, [name for name in old["tasks"] if name in kept])
    yield from _requirement_losses(old, new)
    yield from _pin_losses(old["pins"], new["pins"], _patterns(old))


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
    if names := sorted(pinned_files(new["pins"]) - pinned_files(old["pins"])):
        yield f"{listing(names, most=4)} {'are' if names[1:] else 'is'} not pinned yet"


def pinned_files(pins: Pins) -> set[str]:
    return {*pins["files"], *pins.get("parts", ())}


def _excused(terms: Terms) -> bool:
    return any(task.get("existed") for task in terms["tasks"].values())


def _patterns(terms: Terms) -> set[str]:
    return {pattern for task in terms["tasks"].values() for pattern in split_spans(task["protect"])}


def _bullets(task: TaskTerms) -> list[str]:
    """An older seal may hold several paths as one."""
    return [
        *task["notes"],
        *(f"exists: {path}" for path in split_spans(task["exists"])),
        *(f"protect: {each}" for each in split_spans(task["protect"]) if not each.startswith("!")),
    ]


def _task_losses(old: TaskTerms, new: TaskTerms, kept: Collection[str]) -> Iterator[str]:
    if old["text"] != new["text"]:
        yield f'was reworded; it said "{old["text"]}"'
    if old["group"] != new["group"]:
        yield "became a group" if new["group"] else "is no longer a group"
    elif _kept_guards(old, kept) != _kept_guards(new, kept):
        yield "runs under other conditions: `needs`, `on-failure`, `unless` or a stop changed"
    for check in old["checks"]:
        if check not in new["checks"]:
            yield f"had the check `{check['command']}`, which was removed or changed"
    if new["manual"] and not old["manual"]:
        yield "has a new `manual:`, which excuses it from proof"
    yield from (f"lost `{bullet}`" for bullet in _bullets(old) if bullet not in _bullets(new))


def _kept_guards(task: TaskTerms, kept: Collection[str]) -> set[tuple[str, frozenset[str]]]:
    """A guard on new tasks alone still counts, for it could have a sealed task skipped."""
    return {
        (guard["kind"], frozenset(name for name in guard["tasks"] if name in kept))
        for guard in task["guards"]
    }


def _order_changes(old: Terms, new: Terms, tasks: list[str]) -> Iterator[str]:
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


def _requirement_losses(old: Terms, new: Terms) -> Iterator[str]:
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


def _pin_losses(old: Pins, new: Pins, patterns: Collection[str]) -> Iterator[str]:
    for name, sealed in old["files"].items():
        if (found := new["files"].get(name)) != sealed:
            yield f"the protected file {name} was {'changed' if found else 'removed'}"
    for name, sealed in old["sections"].items():
        if new["sections"].get(name) != sealed:
            yield f"the test runner's settings in {name} were changed"
    before, after = old.get("parts", {}), new.get("parts", {})
    for name, parts in before.items():
        yield from _part_losses(name, parts, after.get(name), kept=name in new["files"])
    for name in (it for it in after if "focus" in after[it] and "focus" not in before.get(it, ())):
        if "parts" in old:
            yield f"{name} has a new `.only`, which turns other tests off"
    appeared = set(old["absent"]) - set(new["absent"])
    for name in pinned_files(new) - pinned_files(old):
        path = PurePosixPath(name)
        if path.name == CONFTEST and name not in map(plain_path, patterns):
            if any(map(path.is_relative_to, old["closed"])):
                appeared.add(name)
    for name in sorted(appeared):
        if not _only_adds_fixtures(name, old, after.get(name, {})):
            yield f"{name} is new, and can change what the sealed checks do"
    for name in sorted(set(old["closed"]) - set(new["closed"])):
        yield f"{name} is no longer watched for a new conftest.py"


def _part_losses(name: str, old: Parts, new: Parts | None, *, kept: bool) -> Iterator[str]:
    if new is None:
        fate = "can no longer be parsed" if kept else "was removed, or is no longer used"
        # A file of stubs has nothing to lose.
        yield from [f"the protected file {name} {fate}"] * (old.keys() != {WHOLE})
        return
    for key, sealed in old.items():
        found = new.get(key, "")
        if key not in (WHOLE, "focus") and found not in (sealed, sealed.removeprefix(OFF)):
            fate = (
                "turned off"
                if found == OFF + sealed
                else "changed"
                if found
                else "removed or emptied"
            )
            yield f"the {key} in {name} was {fate}"


def _only_adds_fixtures(name: str, old: Pins, parts: Parts) -> bool:
    """Whether it is a conftest.py with no hook, that overrides nothing of a sealed one."""
    sealed = {it: old.get("parts", {}).get(it) for it in pinned_files(old) if it.endswith(CONFTEST)}
    own = {key for key in parts if key.startswith("definition ")}
    harmless = name.endswith(CONFTEST) and parts.get("set-up") == NO_SET_UP
    return harmless and all(each is not None and own.isdisjoint(each) for each in sealed.values())
