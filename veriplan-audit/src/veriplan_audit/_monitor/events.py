"""Reading events: their statuses, their times, and streams of them."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from itertools import count
from typing import IO

from veriplan import InputError, Location
from veriplan.logic import STATUSES, Status

_STATUSES: dict[str, Status] = {
    **{status: status for status in STATUSES},
    "running": "active",
    "success": "succeeded",
    "failure": "failed",
}
_LAST_SECOND = 10**10
"""In the year 2286. As milliseconds, it is in April 1970."""
_FINER_UNITS = {"milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_LONGEST_LINE = 1_000_000
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")
_OFFSET = re.compile(r"(:\d\d(?:\.\d{6})?[+-]\d\d)(\d\d)?$")
_EXAMPLE = 'Write one object a line, such as {"task": "1.1", "status": "active", "time": 0}.'


def status_of(value: object) -> Status:
    if isinstance(value, str) and value.lower() in _STATUSES:
        return _STATUSES[value.lower()]
    fix = "Write active, succeeded, failed or skipped."
    raise InputError(f"{value!r:.60} is not a status", fix)


def seconds_of(value: object) -> float | None:
    """Turn a time into epoch seconds. One with no zone is in UTC."""
    if value is None:
        return None
    time = value
    if isinstance(time, str):
        with suppress(ValueError):
            time = datetime.fromisoformat(_portable(time))
    if isinstance(time, datetime):
        time = time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
    if isinstance(time, (int, float)) and not isinstance(time, bool):
        if 0 <= time < _LAST_SECOND:
            return float(time)
        for unit, scale in _FINER_UNITS.items():
            if time is value and 0 < time < _LAST_SECOND * scale:
                message = f"{value} is too large for seconds, and looks like {unit}"
                raise InputError(message, f"Divide it by {scale:,}.")
    fix = 'Give seconds since 1970 as a number, or ISO 8601 such as "2030-01-31T09:00:00Z".'
    raise InputError(f"{value!r:.60} is not a time that work can have", fix)


def _portable(time: str) -> str:
    """Python 3.10 reads no `Z`, no `+0100`, and only fractions of three or six digits."""
    time = _FRACTION.sub(lambda found: f".{found[1]:0<6.6}", time.upper().replace("Z", "+00:00"))
    return _OFFSET.sub(lambda found: f"{found[1]}:{found[2] or '00'}", time)


def read_events(stream: IO[bytes], name: str) -> Iterator[tuple[int, str, Status, float | None]]:
    """Yield each event with its line number, as soon as its line is whole."""
    for number in count(1):
        if not (line := stream.readline(_LONGEST_LINE + 1)):
            return
        try:
            event = _event(line) if line.removeprefix(codecs.BOM_UTF8).strip() else None
        except InputError as error:
            raise InputError(error.message, error.fix, Location(name, number)) from None
        if event:
            yield number, *event


def _event(line: bytes) -> tuple[str, Status, float | None]:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"this line has more than {_LONGEST_LINE:,} bytes", _EXAMPLE)
    try:
        fields = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("this line is not UTF-8", "Write the events as UTF-8.") from None
    except (ValueError, RecursionError):
        raise InputError("this line is not JSON", _EXAMPLE) from None
    if not isinstance(fields, dict) or not fields.keys() >= {"task", "status"}:
        raise InputError('an event needs a "task" and a "status"', _EXAMPLE)
    if not isinstance(fields["task"], str):
        raise InputError('"task" is not a string', "Put the id in quotes, as 1.1 is not 1.10.")
    return fields["task"], status_of(fields["status"]), seconds_of(fields.get("time"))
