"""From a sentence to words and references."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from veriplan import Ref
from veriplan.wording import PHASE, narrow
from veriplan_plans.sentences.opaque import OPAQUE, code_spans, hide_opaque
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.words import CJK_TASK, CJK_WORDS

DOTTED = r"\d+[a-z]?(?:\.\d+[a-z]?)+"
DASHES = "\\-\u2010-\u2015\u2212~\u301c"
REF = "<ref>"
"""The word of a token that names a task or a phase."""

_ID = rf"(?:{DOTTED}|\d+[a-z]?)"
_ID_IN_CODE = lazy(rf"(?:t|task ){_ID}(?:[{DASHES}]t?{_ID})?|{DOTTED}", re.IGNORECASE)
_MARKUP = lazy(
    r"\]\([^()\s]*\)|\[(?=[^\[\]]*\]\()|</?(?:b|i|u|em|strong|br) ?/?>|\\(?=[^\w\s])|\\$"
    r"|[\u200b-\u200d\u2060\ufeff\u00ad]|\*+|(?<![^\W_])_+|(?<!_)_+(?![^\W_])",
    re.MULTILINE,
)
_CJK_NOUN = rf"(?:{CJK_TASK})(?= ?t?\d+\.\d)"
_SPLIT_NAME = lazy(r"\b(tasks?)\s+(not|or|unless)\s+(?=\d+\.\d)", re.IGNORECASE)
"""A word of logic inside a name, as in `task not 1.2`, which must not hide the task."""
_TOKEN = lazy(
    rf"(?<![a-z0-9_/])(?<![a-z]\.)t(?P<id>{_ID})(?![a-z0-9_]|\.[a-z0-9])"
    rf"|(?P<number>{_ID})(?![a-z0-9_]|\.[a-z0-9])"
    rf"|[a-z0-9_]+(?:(?:[.'/]|-(?!t\d))[a-z0-9_]+)*|{OPAQUE}+|{_CJK_NOUN}"
    rf"|(?:(?!{_CJK_NOUN})[^\x00-\x7f{DASHES}{OPAQUE}\s])+|\.\.+|--|\S",
    re.IGNORECASE,
)
_RANGE = lazy(rf"[{DASHES}]|--|\.\.+|…|through|thru")
_NOUNS = {"task": "", "tasks": "", "phase": PHASE, "phases": PHASE}


class Token(NamedTuple):
    word: str
    """In lower case, or `REF`."""
    written: str
    ref: Ref | None = None


def tokenize(sentence: str) -> list[Token]:
    """Drop emphasis and links' targets, and make one token of each reference or range."""
    text = _without(sentence, _ticks_around_ids(sentence)) if "`" in sentence else sentence
    text = narrow(hide_opaque(text))
    text = _SPLIT_NAME.sub(r"\2 \1 ", _MARKUP.sub("", text))
    return list(_join_references(list(_TOKEN.finditer(text))))


def ids_in(sentence: str) -> Iterator[tuple[int, int, str, Ref]]:
    """Yield the start, end and number of each name that `tokenize` finds, with its reference."""
    text, origins = _with_origins(sentence)
    found, at = list(_TOKEN.finditer(text)), 0
    for token in _join_references(found):
        first, end = at, found[at].start() + len(token.written)
        while at < len(found) and found[at].end() <= end:
            at += 1
        if token.ref:
            for each in found[first:at]:
                if group := each.lastgroup:
                    start, last = origins[each.start(group)], origins[each.end(group) - 1]
                    yield start, last + 1, each[group].lower(), token.ref


def _ticks_around_ids(sentence: str) -> list[tuple[int, int]]:
    """Find the backticks of each code span that holds only an id, and so is not opaque."""
    ticks: list[tuple[int, int]] = []
    for start, end in code_spans(sentence):
        if _ID_IN_CODE.fullmatch(content := sentence[start:end].strip("` ")):
            inside = sentence.index(content, start)
            ticks += (start, inside), (inside + len(content), end)
    return ticks


def _between(spans: Iterable[tuple[int, int]]) -> list[slice]:
    bounds = [0, *(bound for span in spans for bound in span), None]
    return list(map(slice, bounds[::2], bounds[1::2]))


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    return "".join(text[part] for part in _between(spans))


def _with_origins(sentence: str) -> tuple[str, list[int]]:
    """Drop what `tokenize` drops, and say where each character that is left came from."""
    ticks = _ticks_around_ids(sentence)
    text = narrow(hide_opaque(_without(sentence, ticks)))
    markup = [found.span() for found in _MARKUP.finditer(text)]
    origins = list(range(len(sentence)))
    for spans in (ticks, markup):
        origins = [at for part in _between(spans) for at in origins[part]]
    return _without(text, markup), origins


def _join_references(found: Sequence[re.Match[str]]) -> Iterator[Token]:
    words = [CJK_WORDS.get(each[0]) or each[0].lower() for each in found] + [""] * 3
    numbers = [(each["id"] or each["number"] or "").lower() for each in found] + [""] * 3
    at, plural = 0, None
    while at < len(found):
        word, start, prefix = words[at], at, None
        if word in _NOUNS and numbers[at + 1]:
            at += 1
            prefix = "" if found[at]["id"] else _NOUNS[word]
            plural = prefix if word.endswith("s") else None
        elif found[at]["id"]:
            prefix = ""
        elif numbers[at]:
            prefix = plural
        elif word not in (",", "and", "or"):
            plural = None
        if prefix is None:
            yield Token(OPAQUE if word[0] == OPAQUE else word, found[at][0])
        else:
            first, last = numbers[at], None
            end = at + 2 + (words[at + 2] in _NOUNS)
            if (_RANGE.fullmatch(words[at + 1]) or words[at + 1] == "to") and numbers[end]:
                if words[at + 1] != "to" or words[start - 1] not in ("of", "from", "prior"):
                    last, at = numbers[end], end
            ref = Ref(prefix + first, last and prefix + last)
            yield Token(REF, found[start].string[found[start].start() : found[at].end()], ref)
        at += 1
