"""Telling one wording of a requirement from another."""

from __future__ import annotations

import hashlib

from veriplan import Link, Requirement

_SHORTEST = 8


def wording_of(requirement: Requirement) -> str:
    """Hash what a requirement says. Its place and its line wraps do not count.

    `Link.wordings` and `Link.confirmed` hold these. The latter may hold just the first 8 or more
    characters of one.
    """
    texts = [each.text for each in requirement.statements if not each.implied]
    texts += (each.text for each in requirement.body)
    texts += (block.source.text for block in requirement.blocks)
    for scenario in requirement.scenarios:
        texts += (scenario.title, *(step.text for step in scenario.steps))
    plain = "\n".join(" ".join(text.split()) for text in texts)
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()


def is_confirmed(link: Link, requirement: Requirement) -> bool:
    """Whether somebody confirmed a link for this wording."""
    marks = tuple(each for each in link.confirmed if len(each) >= _SHORTEST)
    return bool(marks) and wording_of(requirement).startswith(marks)
