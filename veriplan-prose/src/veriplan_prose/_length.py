"""Sentences too long to hold in mind."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_prose._rule import WORD, Advice, Context, Glance, Rule, Sentence

_CLAUSE = re.compile(r"(?:;|,(?=\s+(?:and|but|so|while|which|including)\b)|—)\s*")
_PHRASE = re.compile(r"\b(?=(?:when|unless|before|after|without|so that|while|that|and)\s)")
_ASIDE = re.compile(r"\s*\([^()]*[.!?]\)")
_SERIES = re.compile(r"(?<!\S)[^\s,]+,(?:(?:\s+[^\s,]+){1,4},){3}")


def _cue(glance: Glance) -> bool:
    words = glance.words if glance.text.isascii() else WORD.findall(glance.text)
    return len(words) > glance.max_words


def _find(sentence: Sentence, context: Context) -> Iterator[Advice]:
    # A whole sentence in parentheses comes joined to the next one, and is no part of its length.
    aside = _ASIDE.match(sentence.text)
    text = " " * aside.end() + sentence.text[aside.end() :] if aside else sentence.text
    if len(text) <= 2 * context.max_words:  # Too short to be worth counting.
        return
    if (count := len(WORD.findall(text))) <= context.max_words:
        return
    joints = [each.end() for each in (list(_CLAUSE.finditer(text)) or _PHRASE.finditer(text))]
    if series := _SERIES.search(text):
        around = sentence.quote(series.start())
        directive = f'Turn the series around "{around}" into a bulleted list, one item a line.'
    elif joints:
        cut = min(joints, key=lambda offset: abs(offset - len(text) // 2))
        unit = "step" if sentence.zone == "step" else "sentence"
        directive = f'End before "{sentence.quote(cut)}", and say that in a {unit} of its own.'
    else:
        directive = f'Split "{sentence.quote()}" into sentences of one fact each.'
    start = len(text) - len(text.lstrip())
    message = f"this sentence has {count} words, and the limit is {context.max_words}"
    yield Advice(start, start, message, directive)


LENGTH = Rule(
    code="prose-length",
    reason="A long sentence hides conditions, and a test is likely to cover only some of them.",
    bad=(
        "The importer SHALL copy each row of the old table to the new table in the order of its "
        "key, and the copy keeps the old row until the nightly job has compared the two tables "
        "row by row."
    ),
    good="The importer SHALL copy each row in key order. The old row stays until the nightly job.",
    zones=("requirement", "step"),
    find=_find,
    cue=_cue,
)
