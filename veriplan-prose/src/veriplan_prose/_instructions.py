"""Several duties, or several pieces of work, in one sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from veriplan_prose._rule import WORD, Advice, Context, Glance, Rule, Sentence, words

_WORK = words("""
    add build configure create define delete deploy document extend extract fix implement install
    migrate move publish refactor remove rename replace restart rewrite send update wire write
""")
# These are nouns as often, as in "the install and update paths", so they need an article after.
_ALSO_NOUNS = words(
    "build deploy document extract fix install move publish restart update wire write"
)
_OPENERS = words("run back set")
_ARTICLES = words("the a an all each every its their")
_PRONOUNS = words("it them")
_JOINT = re.compile(r"(?:[,;]|\b(?:and|then))\s+(?:(?:and|then|also)\s+){0,2}(?=(\w+)\s+(\S+))")
_MODAL = re.compile(r"\b(?:SHALL|MUST|shall|must)\b")
# A short prohibition at the end, "and SHALL NOT crash", only bounds the duty before it.
_LIMIT = re.compile(r"\s+NOT(?:\s+\S+){1,5}\s*$", re.IGNORECASE)
_DUTY_JOINT = re.compile(r";|\b(?:and|but|while)\b")
_ASIDE = re.compile(r"\([^()]*\)")
_SHOWN = 4


def _work(text: str) -> Iterator[tuple[int, int]]:
    """Yield the joint before each further imperative that has an object of its own."""
    first = WORD.search(text)
    if not first or first[0].lower() not in _WORK | _OPENERS:
        return
    for joint in _JOINT.finditer(text):
        verb, after = joint[1], joint[2].rstrip(".,;")
        if verb not in _WORK or after in _PRONOUNS or joint.start() <= first.end() + 1:
            continue
        if verb not in _ALSO_NOUNS or after in _ARTICLES or joint[0].split()[-1] in ("then", ";"):
            yield joint.span()


def _duties(text: str) -> Iterator[tuple[int, int]]:
    """Yield the joint before each further SHALL or MUST."""
    for earlier, later in pairwise(_MODAL.finditer(text)):
        if earlier[0].isupper() != later[0].isupper() or _LIMIT.match(text, later.end()):
            continue
        if joints := list(_DUTY_JOINT.finditer(text, earlier.end(), later.start())):
            yield next((each for each in joints if each[0] == ";"), joints[-1]).span()


def _cue(glance: Glance) -> bool:
    if glance.zone == "task":
        return sum(word in _WORK or word in _OPENERS for word in glance.words) > 1
    return glance.words.count("shall") + glance.words.count("must") > 1


def _find(sentence: Sentence, _: Context) -> Iterator[Advice]:
    text = _ASIDE.sub(lambda found: " " * len(found[0]), sentence.text)
    is_task = sentence.zone == "task"
    if not (joints := list(_work(text) if is_task else _duties(text))):
        return
    between = pairwise([(0, 0), *joints, (len(text), len(text))])
    parts = [f'"{sentence.quote(left[1], right[0])}"' for left, right in islice(between, _SHOWN)]
    listed = "; ".join(parts) + ("; and the rest" if len(joints) >= _SHOWN else "")
    unit = "task" if is_task else "sentence, with its subject and any condition"
    start = len(text) - len(text[joints[0][1] :].lstrip())
    message = f"this sentence gives {len(joints) + 1} instructions"
    yield Advice(start, start, message, f"Give each its own {unit}: {listed}.")


INSTRUCTIONS = Rule(
    code="prose-one-instruction",
    reason="One tick or one verdict cannot say that half of a sentence is done.",
    bad="The API SHALL log the call and SHALL return the id.",
    good="The API SHALL log the call. The API SHALL return the id.",
    zones=("requirement", "task"),
    find=_find,
    cue=_cue,
)
