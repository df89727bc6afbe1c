"""Claims that a MODIFIED requirement copies from an earlier plan, whose ids they still have."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from veriplan import (
    Change,
    Document,
    Grounding,
    InputError,
    Plan,
    Ref,
    Requirement,
    Rule,
    Statement,
    Unread,
    as_document,
    read_document,
    text_of,
)
from veriplan.git import GitError, ask_git
from veriplan.wording import folded, listing
from veriplan_plans.likeness import same, words
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.spec import SpecReader
from veriplan_plans.openspec.deltas import STANDING, contents
from veriplan_plans.sentences.slid import fits, glosses_for, own_text

INHERITED_CLAIM = Rule(
    code="inherited-claim",
    severity="blocker",
    cause="A MODIFIED requirement keeps a claim about the tasks of an earlier plan.",
    reason="This plan's tasks have the same ids by chance, so a verdict on them would be false.",
    fix="Drop the claim. If it holds for this plan too, gloss each id with its task here.",
    place="other",
    bad="Standing: T1.1 SHALL ALWAYS run.\nMODIFIED: T1.1 SHALL ALWAYS run.",
    good="Standing: T1.1 SHALL ALWAYS run.\nMODIFIED: T1.1 (Back up) SHALL ALWAYS run.",
    lowest="blocker",
)

_ARCHIVE = "openspec/changes/archive"
_Neighbours = Callable[[str], Sequence[Change]]


def refuse_inherited(
    plan: Plan,
    requirement: Requirement,
    statement: Statement,
    grounding: Grounding,
    neighbours: _Neighbours,
) -> Grounding:
    """Leave a copied claim unchecked until each of its ids is glossed for this plan."""
    if plan.change.standing or not (statement.mentions and (statement.forms or statement.formula)):
        return grounding
    if not (source := _History(plan, requirement, statement).source(neighbours)):
        return grounding
    earlier, original = source
    copied = glosses_for(original, earlier)
    claimed = {
        ref
        for ref, gloss in glosses_for(statement, requirement)
        if _fits(plan, grounding, ref, gloss)
        or (words(gloss) and not any(ref == old.ref and same(gloss, old.text) for old in copied))
    }
    if not (bare := [ref for ref in dict.fromkeys(statement.mentions) if ref not in claimed]):
        return grounding
    message = (
        f"this claim is copied from {original.location}, where {listing(list(map(str, bare)))} "
        f"{'are' if bare[1:] else 'is'} of an earlier plan"
    )
    fix = "Drop it."
    if names := grounding.names.get(bare[0]):
        where = " in the text above the formula" if statement.formula else ""
        example = f"{bare[0]} ({own_text(plan, names[0])})"
        fix += f" If it is meant for this plan too, gloss each id{where}, as in `{example}`."
    finding = INHERITED_CLAIM.finding(message, statement.location, fix, unread=Unread("claim"))
    return replace(grounding, problem=message, findings=(finding,))


def _fits(plan: Plan, grounding: Grounding, ref: Ref, gloss: str) -> bool:
    texts = (own_text(plan, name) for name in grounding.names.get(ref, ()))
    return bool(words(gloss)) and fits(gloss, " ".join(texts))


class _History:
    """Looks for one claim in the versions of its requirement that came before this change."""

    def __init__(self, plan: Plan, requirement: Requirement, statement: Statement) -> None:
        self._plan, self._requirement, self._statement = plan, requirement, statement
        renamed = (each.title for each in plan.retired if each.successor == requirement.title)
        self._titles = set(map(folded, (requirement.title, *renamed)))

    def source(self, neighbours: _Neighbours) -> tuple[Requirement, Statement] | None:
        if self._plan.change.folder.startswith(f"{_ARCHIVE}/"):
            return self._copy_in(self._last_archived())
        for change in neighbours(self._requirement.capability):
            for _, document in change.specs:
                version = self._version(document)
                if not (found := self._copy_in(version)):
                    continue
                if change.standing and not self._was_synced(document):
                    return found
                if found[0].operation == "ADDED":  # This change builds on another active one.
                    return found
        return None

    def _was_synced(self, standing: Document) -> bool:
        """Whether the claim is this change's own, and reached the standing spec ahead of it."""
        archived = self._last_archived()
        if self._copy_in(archived):
            return False
        if before := self._before_this_change(standing.path):
            return not self._copy_in(self._version(before))
        now = self._version(standing)
        return bool(archived and now and _wording(now) == _wording(self._requirement))

    def _version(self, document: Document) -> Requirement | None:
        """Read it as this plan would, so that the same words give the same claim."""
        reader = SpecReader(self._plan.directory, standing=False)
        for entry in contents(document).entries:
            if entry.text and folded(entry.title) in self._titles:
                # Only this requirement is parsed, on the lines where it stands.
                heading = "" if entry.section == STANDING else f"## {entry.section} Requirements"
                text = heading + "\n" * (entry.location.line - 1) + entry.text
                with suppress(InputError):
                    blocks = outline(Document(document.path, text)).blocks
                    reader.read(self._requirement.capability, blocks)
        return next(iter(reader.requirements), None)

    def _copy_in(self, version: Requirement | None) -> tuple[Requirement, Statement] | None:
        ours = self._statement
        for each in version.statements if version else ():
            alike = each.formula == ours.formula if ours.formula else {*each.forms} & {*ours.forms}
            if version and alike:
                return version, each
        return None

    def _last_archived(self) -> Requirement | None:
        return next(filter(None, map(self._version, self._archived())), None)

    def _archived(self) -> Iterator[Document]:
        """Yield the capability's deltas in earlier changes, last first. Names start with a date."""
        change = self._plan.change
        if not change.root or not os.path.isdir(archive := change.root / _ARCHIVE):
            return
        is_archived = change.folder.startswith(f"{_ARCHIVE}/")
        for name in sorted(os.listdir(archive), reverse=True):
            path = f"{_ARCHIVE}/{name}/specs/{self._requirement.capability}/spec.md"
            if not (is_archived and name >= change.name) and os.path.isfile(change.root / path):
                with suppress(InputError):
                    yield read_document(change.root / path, path)

    def _before_this_change(self, path: str) -> Document | None:
        """Read a file as git had it before this delta's first commit, if it can say."""
        root, delta = self._plan.change.root or Path(), self._requirement.location.file
        try:
            commits = ask_git(root, "rev-list", "HEAD", "--", delta).decode().split()
            before = f"{commits[-1]}^" if commits else "HEAD"
            data = ask_git(root, "cat-file", "blob", f"{before}:./{path}")
            return as_document(text_of(data, path), path)
        except (GitError, InputError):
            return None


def _wording(requirement: Requirement) -> list[str]:
    return [folded(each.text) for each in requirement.statements]
