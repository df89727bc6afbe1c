"""What a test's source shows and its JUnit case does not.

Jest and Vitest write an expected failure as a pass, and give no cause for a skip. Jest leaves out
a file that did not load.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from veriplan_trace._junit.tags import TAG, Mention, in_name
from veriplan_trace.suite import HOLE, Case, Fit, FoundTest, Suite

_WORD = re.compile(r"[^\W_]+")
_CALL = re.compile(r"(?:await\s+)?(\w+(?:\s*\.\s*\w+)*)")
_FUNCTION = re.compile(r"=>|\bfunction\b")
_STRING = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1""")
_DISABLED = re.compile(r"@(?:\w+\.)*(?:Disabled|Ignore|skip)\b|#\[ignore\b")
_SKIPPED_GROUP = re.compile(
    r"""\b(?:x(?:describe|context)|(?:describe|suite|context)(?:\.\w+)*\.(?:skip|todo|fixme))"""
    r"""\(\s*(["'`])(.*?)\1"""
)
_RETRY_OPTION = re.compile(r"\bretry\s*:\s*[1-9]|\bthis\.retries\(\s*[1-9]")
_RETRY_FILE = re.compile(r"(?m)^[^/\n]*\bjest\.retryTimes\(\s*[1-9]")


class Sources:
    """The test files that hold a link, and the tests in them."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.text = cache(suite.text)
        self._skipped_groups = cache(self._find_skipped_groups)
        self._retrying = cache(lambda file: bool(_RETRY_FILE.search(self.text(file))))

    @cached_property
    def _tests(self) -> list[FoundTest]:
        files = self._suite.files
        return self._suite.tests(each for each in files if self.may_hold_links(each))

    @cached_property
    def _by_word(self) -> dict[str, list[FoundTest]]:
        """Each test under the rarest word of its names, which every case of it must have."""
        words = {test: _fixed_words(test) for test in self._tests}
        uses = Counter(word for each in words.values() for word in each)
        index: defaultdict[str, list[FoundTest]] = defaultdict(list)
        for test, own in words.items():
            index[min(own, key=uses.__getitem__, default="")].append(test)
        return dict(index)

    def may_hold_links(self, file: str) -> bool:
        return bool(TAG.search(self.text(file))) or "requirement" in self.text(file)

    def file(self, reported: str) -> str | None:
        """Find the one test file that a runner means by a path."""
        path = "/" + reported.replace("\\", "/").removeprefix("./")
        files = self._suite.files
        alike = [it for it in files if path.endswith(f"/{it}") or f"/{it}".endswith(path)]
        return path[1:] if path[1:] in alike else alike[0] if len(alike) == 1 else None

    def candidates(self, case: Case) -> dict[FoundTest, Fit]:
        """Find the tests that a case may come from."""
        words = {"", *_WORD.findall(" ".join((case.name, case.classname, *case.suites)))}
        tests = (test for word in words for test in self._by_word.get(word, ()))
        fits = {it: own.fit(it, case) for it in tests if (own := self._suite.language(it.file))}
        return {test: fit for test, fit in fits.items() if fit}

    def tagged(self) -> Iterator[tuple[FoundTest, list[Mention]]]:
        """Yield each test with the links in its own name and in those of its groups."""
        for test in self._tests:
            if mentions := in_name(" ".join(test.run_names or test.names)):
                yield test, mentions

    def expects_failure(self, test: FoundTest) -> bool:
        return not {"fails", "failing"}.isdisjoint(_called(test))

    def may_retry(self, test: FoundTest) -> bool:
        """Whether it asks for retries of a runner that never reports them."""
        options = _FUNCTION.split(_STRING.sub("", test.body), maxsplit=1)[0]
        own = _RETRY_OPTION.search(options) or "this.retries(" in test.body
        asks = bool(own and _RETRY_OPTION.search(test.body))
        return self._is_script(test) and (asks or self._retrying(test.file))

    def always_skipped(self, test: FoundTest) -> bool:
        if not self._is_script(test):
            return any(_DISABLED.match(each.text) for each in test.decorators)
        code = _STRING.sub("", test.body)
        return (
            not {"skip", "todo", "fixme", "xit", "xtest", "xspecify"}.isdisjoint(_called(test))
            or "," not in code  # It has a title and nothing else.
            or bool(re.search(r"\bskip\s*:\s*(true\b|[,}])", _FUNCTION.split(code, maxsplit=1)[0]))
            or not self._skipped_groups(test.file).isdisjoint(test.names[:-1])
        )

    def _is_script(self, test: FoundTest) -> bool:
        language = self._suite.language(test.file)
        return language is not None and language.name == "javascript"

    def _find_skipped_groups(self, file: str) -> set[str]:
        return {" ".join(title.split()) for _, title in _SKIPPED_GROUP.findall(self.text(file))}


def _fixed_words(test: FoundTest) -> list[str]:
    """List the words of its names and its groups', but for those that a run may add to."""
    text = " ".join(test.run_names or test.names)
    return [word for part in text.split() if HOLE not in part for word in _WORD.findall(part)]


def _called(test: FoundTest) -> list[str]:
    """Take `test.concurrent.skip` apart."""
    call = _CALL.match(test.body)
    return re.findall(r"\w+", call[1]) if call else []
