"""The file that lists the findings which a project already knows of."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from veriplan._data.source import InputError, Location
from veriplan._files.guard import protect
from veriplan._files.text import read_document
from veriplan._files.writer import write_file

FORMAT_VERSION = 1


class Entry(NamedTuple):
    """What stays the same about a finding when lines move."""

    change: str
    file: str
    requirement: str
    code: str
    severity: str
    message: str


def write_baseline(path: Path, known: Counter[Entry]) -> None:
    """Write the entries in order, one on each line."""
    rows = ({**entry._asdict(), "count": count} for entry, count in sorted(known.items()))
    lines = ",".join(f"\n{json.dumps(row, ensure_ascii=False)}" for row in rows)
    text = f'{{"version": {FORMAT_VERSION}, "findings": [{lines}\n]}}\n'
    write_file(path, text.encode(errors="backslashreplace"))
    protect(path)


def read_baseline(path: Path) -> Counter[Entry]:
    """Read a baseline, or raise `InputError`."""

    def fault(problem: str, line: int = 1) -> InputError:
        fix = "Restore it, or make one with `veriplan check --write-baseline FILE`."
        return InputError(f"the baseline {problem}", fix, Location(str(path), line))

    if not path.exists():
        raise fault("does not exist")
    try:
        content = json.loads(read_document(path, str(path)).text)
    except (ValueError, RecursionError) as error:
        raise fault("is damaged: it is not JSON", getattr(error, "lineno", 1)) from error
    if not isinstance(content, dict) or content.get("version") != FORMAT_VERSION:
        raise fault(f"is not of version {FORMAT_VERSION}, which this veriplan reads")
    if not isinstance(rows := content.get("findings"), list):
        raise fault("is damaged: it has no list of findings")
    known: Counter[Entry] = Counter()
    for number, row in enumerate(rows, 1):
        fields = row if isinstance(row, dict) else {}
        texts, count = [fields.get(key) for key in Entry._fields], fields.get("count")
        if type(count) is not int or count < 1 or not all(isinstance(each, str) for each in texts):
            raise fault(f"is damaged: entry {number} lacks a field, or has a wrong value")
        known[Entry._make(texts)] += count
    return known
