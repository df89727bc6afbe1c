"""Describing what is in a file: the text under the cursor, and the outline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from lsprotocol import types
from lsprotocol.types import SymbolKind as Kind

from veriplan import Claim, ClaimResult, Location, Passage, Requirement, Task
from veriplan_lsp._diagnostics import verdict_lines
from veriplan_lsp._workspace import Snapshot, end_of, sentences_of


def describe(snapshot: Snapshot, place: Location) -> list[str]:
    """Describe the task or the claims at a place."""
    return [*_tasks(snapshot, place), *map(_claim, _claims(snapshot, place))]


def requirement_at(snapshot: Snapshot, place: Location) -> Requirement | None:
    """Find the requirement whose title, sentence or scenario's title is on this line."""
    for each in snapshot.plan.requirements:
        parts = (each, *each.statements, *each.scenarios)
        if any(_on_line(part.location, place) for part in parts):  # type: ignore[attr-defined]
            return each
    return None


def _tasks(snapshot: Snapshot, place: Location) -> list[str]:
    plan = snapshot.plan
    if (mention := snapshot.mention_at(place)) and not mention.defines:
        positions = plan.directory.positions(mention.id) if mention.id in plan.directory else ()
    else:
        positions = [at for at, task in enumerate(plan.tasks) if _on_line(task.location, place)]
    return [_task(snapshot, position) for position in positions]


def _task(snapshot: Snapshot, position: int) -> str:
    task, phase = snapshot.plan.tasks[position], snapshot.plan.directory.phase(position)
    heading = f"Phase {phase.id}: {phase.title}".removesuffix(": ")
    directory, model = snapshot.plan.directory, snapshot.report.model
    markers = directory.tasks[directory.lineage(position)[-1]].markers
    heading += "".join(f" [{str(note)[1:-1]}]" for note in markers)
    lines = [
        " ".join((f"{task.label}:", task.text, *map(str, task.notes))),
        f"{heading} [concurrent]" if phase.concurrent else heading,
        "Ticked" if task.checked else "Not ticked",
    ]
    if position in model.handlers:
        lines.append("A handler: it runs only after a failure, and no stop skips it")
    if position in model.stops:
        lines.append("If it fails, all that wait for it are skipped, but for handlers and `always`")
    return "\n".join(lines)


def _claims(snapshot: Snapshot, place: Location) -> list[ClaimResult]:
    """Find the claims of the sentence or formula here, or all of them on a requirement's title."""
    found: list[ClaimResult] = []
    for item in snapshot.report.requirements:
        if _on_line(item.requirement.location, place):
            return list(item.claims)
        if item.requirement.location.file == place.file:
            sentences = sentences_of(item.requirement)
            found += (each for each in item.claims if _covers(each.claim, sentences, place))
    return found


def _covers(claim: Claim, sentences: Mapping[Location, Passage], place: Location) -> bool:
    if end := end_of(sentences.get(claim.location)):
        return claim.location <= place <= end
    return _on_line(claim.location, place)


def _claim(result: ClaimResult) -> str:
    lines = ("Verdict", f"{result.verdict} ({result.evidence})"), *verdict_lines(result)
    return "\n".join(f"{name}: {text}" for name, text in lines)


def _on_line(location: Location, place: Location) -> bool:
    return (location.file, location.line) == (place.file, place.line)


def symbols(snapshot: Snapshot, file: str) -> list[types.DocumentSymbol]:
    """Outline a file: phases with their tasks, and requirements with their scenarios."""
    text = snapshot.text(file)

    def symbol(
        name: str,
        kind: Kind,
        location: Location,
        children: Iterable[types.DocumentSymbol] = (),
        body: Iterable[Passage] = (),
    ) -> types.DocumentSymbol:
        line, inner = text.range(location), list(children)
        ends = [line.end, *(each.range.end for each in inner)]
        ends += (text.position(end) for end in map(end_of, body) if end)
        whole = types.Range(types.Position(line.start.line, 0), max(ends))
        return types.DocumentSymbol(name.strip() or "(untitled)", kind, whole, line, children=inner)

    def task(each: Task) -> types.DocumentSymbol:
        name = f"{each.id or ''} {each.text}"
        return symbol(name, Kind.Function, each.location, map(task, each.subtasks), each.bullets)

    found = [
        symbol(phase.heading or "Tasks", Kind.Namespace, phase.location, map(task, phase.tasks))
        for phase in snapshot.plan.phases
        if phase.location.file == file
    ]
    for item in snapshot.plan.requirements:
        if item.location.file == file:
            scenarios = (
                symbol(each.title, Kind.Event, each.location, body=each.steps)
                for each in item.scenarios
            )
            found.append(symbol(item.title, Kind.Class, item.location, scenarios, item.body))
    return found


def flattened(
    tree: Iterable[types.DocumentSymbol], uri: str, parent: str | None = None
) -> Iterator[types.SymbolInformation]:
    """List the outline for an editor that takes no tree."""
    for each in tree:
        place = types.Location(uri, each.range)
        yield types.SymbolInformation(place, each.name, each.kind, container_name=parent)
        yield from flattened(each.children or (), uri, each.name)
