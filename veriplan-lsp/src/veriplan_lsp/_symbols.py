"""The outline of a file: phases with their tasks, and requirements with their scenarios."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lsprotocol import types
from lsprotocol.types import SymbolKind as Kind

from veriplan import Location, Passage, Task
from veriplan_lsp._snapshot import Snapshot, end_of


def symbols(snapshot: Snapshot, file: str) -> list[types.DocumentSymbol]:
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
