"""A document's paragraphs and comments, for plugins that read its words."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import Document, Passage
from veriplan_plans.markdown.blocks import BOX, outline
from veriplan_plans.markdown.mask import mask
from veriplan_plans.sentences.opaque import OPAQUE, hide_code, hide_opaque
from veriplan_plans.sentences.patterns import lazy

_DEFINITIONS = lazy(r"(?:\[[^\]\n]+\]:[ \t]*\S+(?:[ \t]+[\"'(].*)?(?:\n|\Z))+")
_MARKUP = lazy(
    r"(?<=\])\((?:[^()\n]|\([^()\n]*\))*\)|(?<=\])\[[^\[\]\n]*\]"
    r"|https?://[^\s<>]*[^\s<>.,;:)]|</?[A-Za-z][^<>\n]*>"
)


def visible(text: str) -> str:
    """Overwrite code spans, quotations, link targets and tags with `OPAQUE`, keeping offsets."""
    return _MARKUP.sub(lambda found: OPAQUE * len(found[0]), hide_opaque(text))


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
