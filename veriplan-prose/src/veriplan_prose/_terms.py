"""One thing under several names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan_prose._rule import WORD, Advice, Context, Rule, Sentence

# Only names that seldom mean two things in one plan: not "user" and "client".
_SYNONYMS = (
    "directory folder dir",
    "repository repo",
    "database db",
    "application app",
    "administrator admin",
    "login sign-in logon",
    "logout sign-out",
    "cart basket",
)
_PLURAL = re.compile(r"(?<=\w\w[^s])s$")


def _singular(word: str) -> str:
    if not word.endswith("s"):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else _PLURAL.sub("", word)


_THINGS = {
    _singular(name).replace("-", ""): names.split()[0]
    for names in _SYNONYMS
    for name in names.split()
}


def _find(sentence: Sentence, context: Context) -> Iterator[Advice]:
    for found in WORD.finditer(sentence.text):
        name = _singular(found[0].lower())
        closed = name.replace("-", "")
        first, where = context.names.setdefault(_THINGS.get(closed, closed), (found[0], sentence))
        if first != found[0] and _singular(first.lower()) != name and name not in context.told:
            context.told.add(name)
            message = f'"{found[0]}" seems to be what {where.source.location} calls "{first}"'
            directive = (
                f'Use one name: replace "{found[0]}" with "{first}" here and below, '
                "or define both if they are two things."
            )
            yield Advice(*found.span(), message, directive)


TERMS = Rule(
    code="prose-terms",
    reason="A reader takes a new name for a new thing, and a search for one misses the other.",
    bad="The tool SHALL create a directory. The tool SHALL lock the folder.",
    good="The tool SHALL create a directory. The tool SHALL lock the directory.",
    zones=("requirement",),
    find=_find,
)
