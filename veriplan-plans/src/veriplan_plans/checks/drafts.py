"""Drafts: a change's proposal is written first, and its specs and tasks later."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import Change, Finding, Location, Rule, Settings, UnplannedError, input_finding

DRAFT = Rule(
    code="draft",
    severity="warning",
    cause="A change has no tasks or no specs yet, under the moderate or the lax profile.",
    reason="What is not written yet is not verified. The strict profile refuses a draft.",
    fix="Write the rest. To refuse drafts under any profile, make this code a blocker.",
    place="other",
    bad="add-login/proposal.md",
    good="add-login/{proposal.md,tasks.md,specs/login/spec.md}",
    baseline=True,
)


def is_draft(change: Change, settings: Settings) -> bool:
    """Whether all that is wrong with a change's files is that some are not written yet."""
    awaited = "tasks" in change.unwritten
    return (
        bool(change.unwritten)
        and settings.profile != "strict"
        and all(awaited and isinstance(each, UnplannedError) for each in change.errors)
    )


def input_findings(change: Change, settings: Settings) -> Iterator[Finding]:
    """Report what could not be read, or else that the change is a draft."""
    if not is_draft(change, settings):
        yield from map(input_finding, change.errors)
        return
    message = f"this change is a draft: it has no {' and no '.join(change.unwritten)} yet"
    location = Location(change.documents[0].path if change.documents else change.folder)
    yield DRAFT.finding(message, location, "Write the rest, and check it again.")
