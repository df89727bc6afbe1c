"""A document's paragraphs, comments and sentences, for the readers of its words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from veriplan import Document, Passage
from veriplan_plans.markdown.blocks import BOX, outline
from veriplan_plans.markdown.mask import mask
from veriplan_plans.sentences.opaque import BEHAVIOUR, OPAQUE, hide_code, hide_opaque
from veriplan_plans.sentences.patterns import lazy

_DEFINITIONS = lazy(r"(?:\[[^\]\n]+\]:[ \t]*\S+(?:[ \t]+[\"'(].*)?(?:\n|\Z))+")
_MARKUP = lazy(
    r"(?<=\])\((?:[^()\n]|\([^()\n]*\))*\)|(?<=\])\[[^\[\]\n]*\]"
    r"|https?://[^\s<>]*[^\s<>.,;:)]|</?[A-Za-z][^<>\n]*>"
)


def visible(text: str) -> str:
    """Overwrite code spans, quotations, link targets and tags with `OPAQUE`, keeping offsets."""
    text = hide_opaque(text)
    if "]" in text or "<" in text or "://" in text:
        return _MARKUP.sub(lambda found: OPAQUE * len(found[0]), text)
    return text


def paragraphs(document: Document) -> Iterator[Passage]:
    """Yield each paragraph, list item and table: no heading, code, comment or front matter.

    A fence or a comment that is never closed hides the rest. Raise `InputError` if lists are
    nested too deeply.
    """
    for block in outline(document).blocks:
        if block.kind == "paragraph":
            source = block.source
            lead = (block.opens_item and BOX.match(source.text)) or _DEFINITIONS.match(source.text)
            if (words := source.cut(lead.end(), len(source.text)) if lead else source).text:
                yield words


def comments(document: Document) -> Iterator[Passage]:
    """Yield the inside of each one-line HTML comment that is not in code.

    Raise `InputError` if lists are nested too deeply.
    """
    fenced = {line for code in mask(document).code for _, line, _ in code.source.anchors}
    for number, line in enumerate(document.text.split("\n"), 1):
        if number in fenced or "<!--" not in line:
            continue
        shown, end = hide_code(line), 0
        while (start := shown.find("<!--", end)) >= 0 and (end := line.find("-->", start + 4)) >= 0:
            yield Passage(line, document.path, ((0, number, 1),)).cut(start + 4, end)


_END = lazy(r"[()（）]|(?<![.!?])[.!?]+[*_]*(?=\s|$)|[。！？]|．(?!\d)|\.(?=T\d+\.\d+ [A-Z])")
_MAY_SPLIT = lazy(r"[\n|]|[!?。！？．].|\.\D")
"""A paragraph with none of these is one sentence."""
_ABBREVIATION = lazy(r"\b(?:e\.g|i\.e|vs|cf|incl|approx|resp)$", re.IGNORECASE)
_CONTINUES = lazy(r"[\s(*_]*(?:unless|except|or|provided|but only|only if)\b", re.IGNORECASE)
_ASIDE = lazy(r"\s*[(（](?!\s*(?:if|when|unless|except|or|only)\b)", re.IGNORECASE)
"""A sentence that opens with a parenthesis may end with it, unless it sets a condition."""
_TABLE_RULE = lazy(r"^(?=[^\n|]*\|)(?=[^\n-]*-)[ \t|:-]+$", re.MULTILINE)
_CELL_END = lazy(r"(?<!\\)\||\n|<br ?/?>")
_SPANS_CELLS = lazy(
    r"\bT\d[\w.]*\|(?:SHALL|MUST|SHOULD|BEFORE|AFTER)\b|\b(?:before|after|until|with)\|T\d",
    re.IGNORECASE,
)
_FIELD = lazy(r"(?:\*\*[^*\n]{1,40}(?:\*\*:|:\*\*)|[A-Z][a-z]{1,20}:[ \t])[^\n]*")
_PROMISE = lazy(r"\b(?:shall|must|should|if|when|unless)\b|\bT\d|:\**$", re.IGNORECASE)


def sentences(paragraph: Passage) -> Iterator[Passage]:
    """Split a paragraph, or each cell of a table, without looking inside code or quotations."""
    if not _MAY_SPLIT.search(paragraph.text):
        if (whole := paragraph.cut(0, len(paragraph.text))).text:
            yield whole
        return
    shown = hide_opaque(paragraph.text)
    cuts = [0, *_breaks(shown), len(shown)]
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        ends = _sentence_ends(shown, start, end)
        if "<!--" in shown:
            ends = _past_markers(shown, ends, start, end)
        for first, last in pairwise([start, *ends, end]):
            if (sentence := paragraph.cut(first, last)).text:
                yield sentence


def _past_markers(visible: str, ends: Iterator[int], start: int, end: int) -> Iterator[int]:
    """Keep `<!-- veriplan: behaviour -->` with the sentence before it."""
    markers = {
        len(visible[: found.start()].rstrip()): found.end()
        for found in BEHAVIOUR.finditer(visible, start, end)
    }
    stops = {past for at, past in markers.items() if visible[at - 1 : at] in ".!?。"}
    return iter(sorted({markers.get(at, at) for at in ends} | stops))


def _breaks(visible: str) -> Iterator[int]:
    """Yield the start and end of each gap between table cells, or around a `**Field**:` line."""
    if "|" in visible and _TABLE_RULE.search(visible):
        for found in _CELL_END.finditer(visible):
            if found[0] != "|" or not _runs_on(visible, found.start()):
                yield from found.span()
        return
    for found in re.finditer(r"^.*", visible, re.MULTILINE) if "\n" in visible else ():
        if _FIELD.fullmatch(found[0]):
            yield from (found.start(), found.start())
            if not _PROMISE.search(found[0]):
                yield from (found.end(), found.end())


def _runs_on(visible: str, bar: int) -> bool:
    """Whether one sentence spans two cells, as in `| T1.1 | SHALL complete BEFORE | T2.1 |`."""
    left = visible[max(bar - 40, 0) : bar].rpartition("|")[2].strip(" *_")
    right = visible[bar + 1 : bar + 40].lstrip(" *_")
    return bool(_SPANS_CELLS.search(f"{left}|{right.partition('|')[0]}"))


def _sentence_ends(visible: str, start: int, end: int) -> Iterator[int]:
    depth = 0
    last_closer = max(visible.rfind(")", start, end), visible.rfind("）", start, end))
    is_aside = _ASIDE.match(visible, start, end)
    for found in _END.finditer(visible, start, end):
        if found[0] in "(（":
            depth += 1
            continue
        if found[0] in ")）":
            depth = max(depth - 1, 0)
            ends = bool(is_aside) and not depth and visible[found.start() - 1] in ".!?。"
            is_aside = is_aside if depth else None
        else:
            abbreviated = _ABBREVIATION.search(visible, max(found.start() - 7, 0), found.start())
            ends = (not depth or found.start() > last_closer) and not abbreviated
        if ends and not _CONTINUES.match(visible, found.end(), end):
            yield found.end()
            is_aside = _ASIDE.match(visible, found.end(), end)
