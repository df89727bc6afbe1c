"""Taking front matter, comments and fenced code out of Markdown, and testing its depth.

This runs before marko for two reasons. Deep nesting would overflow its stack. And it lets a fence
or a comment end silently with the list item or the file around it, where an author must be told.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from veriplan import MAX_NESTING, CodeBlock, Document, Finding, InputError, Location, Passage, Rule
from veriplan_plans.sentences.opaque import BEHAVIOUR, hide_code
from veriplan_plans.sentences.patterns import lazy

_MARKER = r"(?:>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]|$))"
_CONTAINER = lazy(rf"[ \t]*{_MARKER}")
_FENCE = lazy(
    r"([ \t]*)(`{3,}(?=[^`]*$)|~{3,})[^\w`]{0,9}(\w{1,3} [a-z]{6,9}$|[\w+-]*(?:[^\w\s`]\w+$)?)"
)
_FRONT_KEY = lazy(r"[\w\"' -]+:(?:\s|$)")
_RULE = lazy(r"[-*_ \t]*")
_BOX_ITEM = r"(?:[-*+]|\d{1,9}[.)])[ \t]*\[.?\][ \t]+\S"
_PLAN_LINE = lazy(rf"##|{_BOX_ITEM}")
_NEW_BLOCK = lazy(rf"[ \t>]*(?:$|#{{1,6}}[ \t]|{_BOX_ITEM})")
_INVISIBLE_LEAD = lazy("^[\ufeff\u200b\u2060]+", re.MULTILINE)
_COLOURED = lazy(r"[ \t#]*(?:\x1b\[[0-9;]*m)+[ \t]*(?:[#*+-]|requirement)", re.IGNORECASE)
_PLAIN_LINE = lazy(r"(?:([-*+] )?(?:[A-Za-z#[]|\*\*)[^<\x1b]*)?")
"""A line at the margin, with at most one list marker, that opens no fence or comment."""
_OTHER_SPACE = lazy(r"[^\S \t\n]")


UNCLOSED_BLOCK = Rule(
    code="unclosed-block",
    severity="blocker",
    cause="A code block or comment hides the rest of a file.",
    reason="The tasks and requirements below it would go unchecked.",
    fix="Close it.",
    place="tasks",
    bad="- [ ] 1.1 Build\n\n<!-- Ask first\n\n- [ ] 1.2 Ship",
    good="- [ ] 1.1 Build\n\n<!-- Ask first -->\n\n- [ ] 1.2 Ship",
    lowest="blocker",
)


@dataclass(slots=True)
class Masked:
    """A document's lines, with spaces in place of what holds no tasks or requirements."""

    lines: list[str]
    code: list[CodeBlock] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    vanished: set[int] = field(default_factory=set)
    """The indexes of lines that held only a comment, and so do not end a paragraph."""


def mask(document: Document) -> Masked:
    return _Masker(document).run()


class _Masker:
    def __init__(self, document: Document) -> None:
        self._file = document.path
        self._lines = _OTHER_SPACE.sub(" ", _INVISIBLE_LEAD.sub("", document.text)).split("\n")
        self._result = Masked(self._lines)
        self._indents: list[int] = []

    def run(self) -> Masked:
        index = self._front_matter()
        while index < len(self._lines):
            line = self._lines[index]
            if plain := _PLAIN_LINE.fullmatch(line):
                if plain[1]:
                    self._indents = [0]
                index += 1
                continue
            if _COLOURED.match(line):
                message = "a terminal's colour code hides the heading or list item on this line"
                fix = "Save the text without colours."
                raise InputError(message, fix, Location(self._file, index + 1))
            start = self._containers(index)
            if fence := _FENCE.match(line, start):
                index = self._fence(index, fence)
            elif "<!--" in line:
                index = self._comments(index, start)
            else:
                index += 1
        return self._result

    def _front_matter(self) -> int:
        lines = self._lines
        first = next((index for index, line in enumerate(lines) if line.strip()), 0)
        if lines[first].rstrip() not in ("---", "+++"):
            return 0
        closers = (lines[first].rstrip(), "...")
        end = next((at for at in range(first + 1, len(lines)) if lines[at].rstrip() in closers), 0)
        content = [line for line in lines[first + 1 : end] if line.strip()]
        keyed = next((line for line in content if not line.startswith("#")), "key:")
        # Two rules with part of the plan between them are not front matter.
        if not end or any(map(_PLAN_LINE.match, content)):
            return 0
        if closers[0] == "---" and not _FRONT_KEY.match(keyed):
            return 0
        lines[first : end + 1] = [""] * (end + 1 - first)
        return end + 1

    def _containers(self, index: int) -> int:
        """Skip a line's list and quote markers, refusing too many levels of them."""
        line, end = self._lines[index], 0
        columns: list[int] = []
        while len(columns) <= MAX_NESTING and (found := _CONTAINER.match(line, end)):
            end = found.end()
            columns.append(len(line[: end - len(found[0].lstrip())].expandtabs(4)))
        if not columns or (
            len(columns) > 2 and _RULE.fullmatch(line) and len(set(line.split())) == 1
        ):
            return end
        while self._indents and self._indents[-1] >= columns[0] - 1:
            self._indents.pop()
        self._indents += columns
        if len(self._indents) > MAX_NESTING:
            message = f"this list passes the limit of {MAX_NESTING} levels of nesting"
            raise InputError(message, "Flatten it.", Location(self._file, index + 1))
        return end

    def _fence(self, index: int, fence: re.Match[str]) -> int:
        lines, mark = self._lines, fence[2]
        prefix = lines[index][: fence.start(2)]
        margin = " \t>" if ">" in prefix else " \t"
        deepest = len(prefix.expandtabs(4)) + 3
        anchors: list[tuple[int, int, int]] = []
        content: list[str] = []
        offset = 0
        lines[index] = prefix
        for at in range(index + 1, len(lines)):
            line, text = lines[at], lines[at].lstrip(margin)
            indent = line[: len(line) - len(text)]
            lines[at] = ""
            closes = text.startswith(mark) and not text.rstrip().strip(mark[0])
            if closes and len(indent.expandtabs(4)) <= deepest:
                first = ((0, index + 1, fence.start(2) + 1),)
                source = Passage("\n".join(content), self._file, tuple(anchors) or first)
                self._result.code.append(CodeBlock(fence[3].lower(), source))
                return at + 1
            anchors.append((offset, at + 1, len(indent) + 1))
            content.append(text)
            offset += len(text) + 1
        return self._unclosed(index, "code block", mark)

    def _comments(self, index: int, start: int) -> int:
        """Blank the comments that start on a line, and return the next line to look at."""
        line = self._lines[index]
        if BEHAVIOUR.fullmatch(line[start:].strip()) and index and self._lines[index - 1].strip():
            self._lines[index - 1] += f" {line[start:].strip()}"
        visible, done = hide_code(line), 0
        pieces: list[str] = []
        while (opening := visible.find("<!--", done)) >= 0:
            closing = line.find("-->", opening + 2)
            if closing < 0:
                break
            # The marker of a behavioural sentence stays, as a part of that sentence.
            marker = line[start:opening].strip() and BEHAVIOUR.match(line, opening)
            pieces += line[done:opening], marker[0] if marker else " " * (closing + 3 - opening)
            done = closing + 3
        line = "".join((*pieces, line[done:]))
        self._keep(index, line)
        if opening < 0:
            return index + 1
        alone = not line[start:opening].strip()
        for at in range(index + 1, len(self._lines)):
            other = self._lines[at]
            closing = other.find("-->")
            # In mid-line, an opening that its own paragraph does not close is only text.
            if not alone and (_NEW_BLOCK.match(other) or "<!--" in other.partition("-->")[0]):
                break
            if closing >= 0:
                self._keep(index, line[:opening])
                for between in range(index + 1, at):
                    self._keep(between, "")
                self._keep(at, " " * (closing + 3) + other[closing + 3 :])
                return at
        if not alone:
            return index + 1
        self._lines[index:] = [""] * (len(self._lines) - index)
        return self._unclosed(index, "comment", "-->")

    def _keep(self, index: int, line: str) -> None:
        """Replace a line, without letting the gap that a comment left indent what follows it."""
        old = self._lines[index]
        if not line.strip():
            self._result.vanished.add(index)
        elif line != old:
            start = 0
            while found := _CONTAINER.match(old, start):
                start = found.end()
            start = len(old) - len(old[start:].lstrip())
            line = line[:start] + line[start:].lstrip()
        self._lines[index] = line

    def _unclosed(self, index: int, what: str, closer: str) -> int:
        self._result.findings.append(
            UNCLOSED_BLOCK.finding(
                message=f"this {what} is never closed, so it hides the rest of the file",
                location=Location(self._file, index + 1),
                fix=f"End it with {closer} on a line of its own.",
            )
        )
        return len(self._lines)
