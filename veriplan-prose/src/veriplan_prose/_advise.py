"""Running each rule over its zones, less what authors turn off or allow."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from veriplan import (
    Change,
    Document,
    Finding,
    InputError,
    Location,
    Passage,
    Plan,
    Requirement,
    Settings,
    Severity,
)
from veriplan.layout import default_layout, layouts_of
from veriplan_plans.features.layout import is_feature
from veriplan_plans.markdown.running_text import comments
from veriplan_prose._reading import (
    Advice,
    Context,
    Paragraph,
    Preview,
    Sentence,
    Zone,
    of_document,
    of_requirement,
    of_tasks,
    plain_words,
)
from veriplan_prose._sentence_rules import INSTRUCTIONS, LENGTH, PASSIVE
from veriplan_prose._word_rules import HEDGE, PRONOUN, TERMS

RULES = {rule.code: rule for rule in (PASSIVE, PRONOUN, HEDGE, INSTRUCTIONS, TERMS, LENGTH)}
_MARK = "veriplan-prose"
_COMMA = re.compile("[,，、]")
_REACH = 80
"""How far an allowed phrase may extend on either side of the words at fault."""
_START = re.compile(r"(?<!\w)\S")
_END = re.compile(r"\S(?!\w)")


def advise(plan: Plan, settings: Settings) -> Iterator[Finding]:
    # Nearly every feature that Spec Kit or Kiro writes would get advice, so there it is asked for.
    if is_feature(plan.change) and settings.profile == "lax" and "prose" not in settings.sections:
        return
    options = _Options(plan.change, settings.sections.get("prose", {}))
    for each in options.problems:
        yield Finding(
            "prose-setting", "warning", each.message, each.location, each.fix, "heuristic"
        )
    adviser = _Adviser(options, "info" if settings.profile == "lax" else "warning")
    for requirement in plan.requirements:
        yield from adviser.read(of_requirement(requirement), requirement)
    yield from adviser.read(of_tasks(plan))
    for document in plan.change.others:
        if document.path.endswith(".md"):
            yield from adviser.read(of_document(document))


class _Adviser:
    def __init__(self, options: _Options, severity: Severity) -> None:
        self._options = options
        self._severity = severity
        self._context = Context(options.max_words, {}, set())
        rules = [rule for code, rule in RULES.items() if code not in options.disabled]
        self._rules = {
            zone: [each for each in rules if zone in each.zones] for zone in get_args(Zone)
        }

    def read(
        self, paragraphs: Iterable[Paragraph], owner: Requirement | None = None
    ) -> Iterator[Finding]:
        statements = owner.statements if owner else ()
        forms = {each.location for each in statements if each.forms or each.refusal}
        for paragraph in paragraphs:
            text, zone = paragraph.source.text, paragraph.zone
            preview = Preview(text, plain_words(text), zone, self._options.max_words)
            rules = [rule for rule in self._rules[zone] if rule.cue(preview)]
            found = (
                (rule.code, sentence, advice)
                for sentence in (paragraph.sentences() if rules else ())
                if not (forms and sentence.source.location in forms)
                for rule in rules
                for advice in rule.find(sentence, self._context)
            )
            for code, sentence, advice in found:
                if not self._options.silences(code, sentence, advice):
                    yield Finding(
                        code=code,
                        severity=self._severity,
                        message=advice.message,
                        location=sentence.source.locate(advice.start),
                        fix=advice.directive,
                        evidence="heuristic",
                        requirement=owner.id if owner else None,
                    )


class _Options:
    """The settings for one change. A bad one goes to `problems`, and the rest still apply."""

    def __init__(self, change: Change, section: Mapping[str, Any]) -> None:
        self.disabled: set[str] = set()
        self.problems: list[InputError] = []
        self._allowed: defaultdict[str | None, _Allowed] = defaultdict(_Allowed)
        """By file; under None, for all files."""
        self._switches: defaultdict[tuple[str, str], list[tuple[int, bool]]] = defaultdict(list)
        self._ignored: set[tuple[str, int, str]] = set()
        self._allowed[None].add(section.get("allow", ()))
        self.max_words = section.get("max-words", 32)
        if self.max_words < 1:
            self.max_words = 32
            fix = "Write `max-words: 32`."
            self._complain("`max-words` is not above 0", fix, _place(change.root, "max"))
        if names := section.get("disable"):
            self.disabled = self._codes(names, _place(change.root, "disable"))
        for document in change.documents:
            if _MARK in document.text:
                with suppress(InputError):
                    self._read_comments(document)

    def silences(self, code: str, sentence: Sentence, advice: Advice) -> bool:
        place = sentence.source.locate(advice.start)
        switches = self._switches[place.file, code]
        at = bisect_right(switches, place.line, key=lambda switch: switch[0])
        if at and switches[at - 1][1]:
            return True
        lines = (place.line, sentence.source.location.line)
        if any((place.file, line, code) in self._ignored for line in lines):
            return True
        return any(
            self._allowed[file].covers(sentence.source.text, advice.start, advice.end)
            for file in (None, place.file)
        )

    def _read_comments(self, document: Document) -> None:
        lone = {
            number
            for number, line in enumerate(map(str.strip, document.text.split("\n")), 1)
            if line.startswith("<!--") and line.endswith("-->")
        }
        for comment in comments(document):
            if comment.text.startswith(_MARK):
                self._obey(comment, alone=comment.location.line in lone)

    def _obey(self, comment: Passage, *, alone: bool) -> None:
        order = " ".join(comment.text.removeprefix(_MARK).split())
        verb, _, rest = order.lstrip(": ").partition(" ")
        place = comment.location
        if verb == "allow":
            self._allowed[place.file].add(_COMMA.split(rest))
        elif verb in ("off", "on", "ignore"):
            names = _COMMA.sub(" ", rest).split()
            for code in self._codes(names, place) if names else RULES:
                if verb == "ignore":
                    self._ignored.add((place.file, place.line + 1 if alone else place.line, code))
                else:
                    self._switches[place.file, code].append((place.line, verb == "off"))
        else:
            fix = f"Write `<!-- {_MARK}: off -->`, or on, ignore or allow."
            self._complain(f"`{verb}` is not something that prose can do", fix, place)

    def _codes(self, names: Iterable[str], place: Location) -> set[str]:
        codes = {f"prose-{name.removeprefix('prose-')}" for name in names}
        for code in sorted(codes - RULES.keys()):
            self._complain(f"`{code}` is not a rule", f"The rules are {', '.join(RULES)}.", place)
        return codes & RULES.keys()

    def _complain(self, message: str, fix: str, place: Location) -> None:
        self.problems.append(InputError(message, fix, place))


def _settings_file(root: Path | None) -> Document:
    """Read the project's settings again, only to find the lines of their keys."""
    layout = next(iter(layouts_of(root) if root else ()), default_layout())
    with suppress(OSError, InputError):
        if root and (name := layout.settings_file(root)):
            return Document(name, (root / name).read_text("utf-8", "replace"))
    return Document(layout.settings, "")


def _place(root: Path | None, key: str) -> Location:
    """Find a key of the `prose` section, or else the file's first line."""
    settings = _settings_file(root)
    offset = settings.text.find(key, max(settings.text.find("prose:"), 0))
    return Location(settings.path, settings.text.count("\n", 0, max(offset, 0)) + 1)


class _Allowed:
    """Looks up the phrases around some words, so that the number of terms costs nothing."""

    def __init__(self) -> None:
        self._terms: set[str] = set()

    def add(self, terms: Iterable[str]) -> None:
        for term in filter(None, map(_plain, terms)):
            self._terms |= {term, f"{term}s"}

    def covers(self, text: str, start: int, end: int) -> bool:
        """Whether an allowed term, or its plural, overlaps `text[start:end]`."""
        if not self._terms or start == end:
            return False
        starts = [found.start() for found in _START.finditer(text, max(start - _REACH, 0), end)]
        ends = [found.end() for found in _END.finditer(text, start, end + _REACH)]
        return any(_plain(text[first:last]) in self._terms for first in starts for last in ends)


def _plain(phrase: str) -> str:
    return " ".join(phrase.casefold().split())
