"""The review on a terminal: a scenario beside a test's source, and one key for each answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from textwrap import dedent, fill

from prompt_toolkit import Application
from prompt_toolkit.application import get_app
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import (
    Dimension,
    DynamicContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VSplit,
    Window,
)
from prompt_toolkit.lexers import PygmentsLexer

from veriplan import InputError, Requirement, printable
from veriplan_trace.links._editing import Edit
from veriplan_trace.links._file import Kind
from veriplan_trace.suggest._ranking import Candidate
from veriplan_trace.suggest._report import wording
from veriplan_trace.suggest._suggestions import Suggester

_KEYS = "y accept  n reject  s skip  tab next requirement  u undo  ↑↓ scroll  q quit"
_SIDE_BY_SIDE = 100
"""On a narrower terminal, the scenario stands above the test."""


class Review:
    """The place in the list of pairs. Each answer is saved at once."""

    def __init__(self, suggester: Suggester, requirements: Sequence[Requirement]) -> None:
        self._suggester = suggester
        self.requirements = requirements
        self._pairs: dict[int, list[tuple[str, bool, Candidate]]] = {}
        self._history: list[tuple[tuple[int, int], Edit]] = []
        self.place = self._first_from(0, 0)
        self.said = ""

    def pairs(self, number: int) -> list[tuple[str, bool, Candidate]]:
        """List a requirement's candidates, each with the scenario to link and a doubt."""
        if number not in self._pairs:
            ranked = self._suggester.rank(self.requirements[number])
            self._pairs[number] = [
                (title, each.probably_no_test, found)
                for title, each in ({"": ranked[""]} if "" in ranked else ranked).items()
                for found in each.candidates
            ]
        return self._pairs[number]

    def _first_from(self, number: int, at: int) -> tuple[int, int]:
        while number < len(self.requirements) and at >= len(self.pairs(number)):
            number, at = number + 1, 0
        return number, at

    @property
    def over(self) -> bool:
        return self.place[0] == len(self.requirements)

    def count(self, kind: Kind) -> int:
        return sum(each.kind == kind for _, edit in self._history for each in edit.added)

    def answer(self, kind: Kind | None, *, leave: bool = False) -> None:
        """Link or reject this pair, or with None skip it. `leave` skips the requirement's rest."""
        if self.over:
            return
        (number, at), editor, edit = self.place, self._suggester.editor, Edit()
        scenario, _, found = self.pairs(number)[at]
        if kind:
            test = editor.tests(found.test.id)[0].id
            edit = editor.add([editor.record(self.requirements[number], kind, test, scenario)])
        self._history.append((self.place, edit))
        verb = {"tests": "Linked", "rejected": "Rejected", None: "Skipped"}[kind]
        self.said = f"{verb} {self.requirements[number].title if leave else found.test.name}"
        self.place = self._first_from(*((number + 1, 0) if leave else (number, at + 1)))

    def undo(self) -> None:
        if self._history:
            place, edit = self._history[-1]
            self._suggester.editor.undo(edit)
            self._history.pop()
            self.place, self.said = place, "Undone"


class _Screen:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._scroll = 0
        self._source = Window(
            FormattedTextControl(self._code), wrap_lines=True, width=Dimension(weight=3)
        )
        self._spec = Window(FormattedTextControl(self._wording), width=Dimension(weight=2))
        wide = VSplit([self._spec, Window(width=1, char="│"), self._source], padding=1)
        narrow = HSplit([self._spec, Window(height=1, char="─"), self._source])
        rows = [
            Window(FormattedTextControl(self._head), wrap_lines=True, dont_extend_height=True),
            Window(height=1, char="─"),
            DynamicContainer(lambda: wide if self._columns >= _SIDE_BY_SIDE else narrow),
            Window(FormattedTextControl(lambda: printable(review.said)), height=1),
            Window(FormattedTextControl(_KEYS), height=1, style="reverse"),
        ]
        self.app: Application[None] = Application(
            Layout(HSplit(rows)), key_bindings=self._bindings(), full_screen=True
        )

    @property
    def _columns(self) -> int:
        return get_app().output.get_size().columns

    @property
    def _pair(self) -> tuple[Requirement, bool, Candidate]:
        number, at = self._review.place
        _, doubt, found = self._review.pairs(number)[at]
        return self._review.requirements[number], doubt, found

    def _head(self) -> StyleAndTextTuples:
        review = self._review
        if review.over:
            return [("bold", "That was the last pair.")]
        (number, at), (requirement, doubt, found) = review.place, self._pair
        total = len(review.pairs(number))
        counts = f"{number + 1} of {len(review.requirements)}, test {at + 1} of {total}"
        return [
            ("bold", printable(requirement.id)),
            ("", f"  ({counts})"),
            ("ansiyellow", "  probably no test" * doubt),
            ("", f"\n{printable(found.test.id)}, line {found.test.line}\n"),
            ("italic", printable(found.why)),
        ]

    def _wording(self) -> str:
        if self._review.over:
            return ""
        requirement, _, found = self._pair
        room = self._columns if self._columns < _SIDE_BY_SIDE else (self._columns - 3) * 2 // 5
        lines = wording(requirement, found.scenario).split("\n")
        return "\n".join(fill(printable(line), max(room - 1, 10)) for line in lines)

    def _code(self) -> StyleAndTextTuples:
        if self._review.over:
            return []
        test = self._pair[2].test
        lines = [printable(it) for it in dedent(test.body).expandtabs(4).split("\n")]
        self._scroll = max(0, min(self._scroll, len(lines) - 1))
        styled = PygmentsLexer.from_filename(test.file).lex_document(Document("\n".join(lines)))
        return [it for at in range(self._scroll, len(lines)) for it in (*styled(at), ("", "\n"))]

    def _bindings(self) -> KeyBindings:
        review, keys = self._review, KeyBindings()

        def bind(names: str, act: Callable[[], object], scroll: int | None = None) -> None:
            def pressed(_: object) -> None:
                self._scroll = 0 if scroll is None else self._scroll + scroll
                try:
                    act()
                except InputError as error:
                    review.said = f"Not saved: {error.message}. {error.fix}"

            for name in names.split():
                keys.add(name)(pressed)

        bind("y a", lambda: review.answer("tests"))
        bind("n r", lambda: review.answer("rejected"))
        bind("s space", lambda: review.answer(None))
        bind("tab", lambda: review.answer(None, leave=True))
        bind("u", review.undo)
        bind("q c-c c-d", lambda: get_app().exit())
        for names, lines in (("down j", 1), ("up k", -1), ("pagedown", 20), ("pageup", -20)):
            bind(names, lambda: None, lines)
        return keys


def run_review(review: Review) -> None:
    _Screen(review).app.run()
