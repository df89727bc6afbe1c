"""What a task or a claim is, in plain text, so that no plan can put markup in the editor."""

from __future__ import annotations

from collections.abc import Mapping

from lsprotocol import types

from veriplan import Claim, ClaimResult, Location, Passage
from veriplan_lsp._diagnostics import account
from veriplan_lsp._snapshot import Snapshot, end_of, sentences_of


def hover(snapshot: Snapshot, place: Location) -> types.Hover | None:
    parts = [*_tasks(snapshot, place), *map(_claim, _claims(snapshot, place))]
    content = types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join(parts))
    return types.Hover(content) if parts else None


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
    lines = [
        " ".join((f"{task.label}:", task.text, *map(str, task.notes))),
        f"{heading} [concurrent]" if phase.concurrent else heading,
        "Ticked" if task.checked else "Not ticked",
    ]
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
    lines = ("Verdict", f"{result.verdict} ({result.evidence})"), *account(result)
    return "\n".join(f"{name}: {text}" for name, text in lines)


def _on_line(location: Location, place: Location) -> bool:
    return (location.file, location.line) == (place.file, place.line)
