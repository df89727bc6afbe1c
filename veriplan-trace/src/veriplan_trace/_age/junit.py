"""When the tests of a JUnit file ran, and whether the code has changed since."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple

from veriplan import Cache
from veriplan_trace._age.code import Code, changed, is_source
from veriplan_trace._age.times import Times
from veriplan_trace._junit.xml import Element
from veriplan_trace.properties import CODE

_ISO = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,]\d+)?\s*(Z|[+-]\d\d:?\d\d)?")
_YEAR_2000 = 946_684_800
"""Jest dates a file that did not load 1970."""
_ROUNDING = 1
_WRITING = 2
"""The seconds that a runner may take to write its files, once the last test has ended."""
_FINE_TIME = re.compile(rb'time="\d+\.\d{5}')
_OTHER_CODE = "the code or tests changed after it ran"


class Age(NamedTuple):
    ran: float
    outdated: str
    """Why the file's passes are not for today's code, if they are not."""


class JUnitAge:
    def __init__(self, code: Code, times: Times, cache: Cache) -> None:
        self._code = code
        self._times = times
        self._cache = cache

    def of(self, path: Path, data: bytes, top: Element) -> Age:
        """Go by what the file says of itself, since copying it gives it a new time."""
        started = ended = written = path.stat().st_mtime
        if spans := list(_spans(top, written)):
            started = min(written, min(start for start, _ in spans) + _ROUNDING)
            ended = min(written, max(end for _, end in spans) + _WRITING)
        stamps = {value for each in top.walk() for key, value in each.properties() if key == CODE}
        if stamps == {self._code.digest if stamps else None}:
            return Age(ended, "")
        # Two runs may write the same bytes unless those hold a date or exact durations.
        if self._cache and (spans or _FINE_TIME.search(data)):
            key = ("junit", hashlib.sha256(data).hexdigest())
            if not (first := self._cache.get(*key)):
                self._cache.put(first := [started, ended, self._code.digest], *key)
            started, ended = min(started, first[0]), min(ended, first[1])
            stamps |= {first[2]} - {self._code.digest}
        return Age(ended, self.changes(started, ended, path) or (_OTHER_CODE if stamps else ""))

    def changes(self, started: float, ended: float, report: Path | None = None) -> str:
        """Say what has changed since a run. The run itself may write data, but no source."""
        code, times = self._code, self._times
        files = [name for name in code.files if code.root / name != report]
        newer = [*times.newer(filter(is_source, files), started), *times.newer(files, ended)]
        return changed([*newer, *times.deleted(ended)])


def _spans(top: Element, written: float) -> Iterator[tuple[float, float]]:
    """Yield when each suite that says so began and ended."""
    for suite in top.walk():
        if suite.is_suite and (text := suite.get("timestamp")):
            possible = [each for each in _readings(text) if _YEAR_2000 < each <= written + _WRITING]
            seconds = suite.get("time") if re.fullmatch(r"\d+(\.\d*)?", suite.get("time")) else 0
            if possible:
                yield max(possible), max(possible) + float(seconds)


def _readings(text: str) -> list[float]:
    """With no zone, some runners mean UTC and others local time."""
    with suppress(ValueError, TypeError, OverflowError, OSError):
        if not (found := _ISO.fullmatch(text)):
            return [parsedate_to_datetime(text).timestamp()]
        day, time, zone = found.groups("")
        moment = datetime.strptime(f"{day} {time}{zone or 'Z'}", "%Y-%m-%d %H:%M:%S%z")
        readings = [moment] if zone else [moment, moment.replace(tzinfo=None)]
        return [each.astimezone(timezone.utc).timestamp() for each in readings]
    return []
