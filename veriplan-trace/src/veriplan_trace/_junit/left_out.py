"""The linked cases that a runner knew of and did not run, as after `pytest -k` or `-x`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from veriplan import InputError, Location
from veriplan_trace._junit.cases import Result
from veriplan_trace._junit.tags import Mention, in_properties
from veriplan_trace._junit.xml import Element
from veriplan_trace.properties import LEFT_OUT


class LeftOut:
    """A case that one file leaves out may be in another, if a suite is split among jobs."""

    def __init__(self) -> None:
        self._named: dict[str, list[Mention]] = {}
        self._ran: set[str] = set()

    def read(self, top: Element, results: Iterable[Result], shown: str) -> None:
        self._ran.update(each.name for each in results)
        for suite in (each for each in top.walk() if each.is_suite):
            for value in (it for key, it in suite.properties() if key == LEFT_OUT):
                try:
                    case, given = json.loads(value)
                    properties = [(str(key), str(it)) for key, it in given]
                except (ValueError, TypeError, RecursionError) as error:
                    raise InputError(
                        f"a `{LEFT_OUT}` property cannot be read",
                        "Run the tests again, and give the file as the runner wrote it.",
                        Location(shown, suite.line),
                    ) from error
                self._named[str(case)] = in_properties(properties, [])

    def __iter__(self) -> Iterator[tuple[str, Mention]]:
        for case, mentions in self._named.items():
            yield from ((case, each) for each in mentions if case not in self._ran)
