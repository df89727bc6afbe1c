"""The linked tests that a test run leaves in `.veriplan/links.json`."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from veriplan import InputError, Link, Location, read_document
from veriplan.git import came_with_checkout
from veriplan.store import FOLDER, store, stored

FORMAT_VERSION = 1
_FILE = "links.json"


class _Source(NamedTuple):
    text: str
    digest: str


def read_links(root: Path) -> list[Link]:
    """Read the stored links. Raise `InputError` if there are some that cannot be read.

    A pass that came with the checkout is only somebody's word, so its test counts as not run.
    """
    links = [link for link, _ in _read(root)]
    if links and came_with_checkout(root, f"{FOLDER}/{_FILE}"):
        return [it if it.failed else replace(it, outcome="not-run") for it in links]
    return links


def write_links(root: Path, links: Sequence[Link]) -> None:
    """Store a run's links, and remember the linked tests that it left out."""

    @cache
    def source(file: str) -> _Source:
        with suppress(InputError, ValueError):
            text = read_document(root / file, file).text
            return _Source(text, hashlib.sha256(text.encode()).hexdigest())
        return _Source("", "")

    def left_out() -> Iterator[tuple[Link, str]]:
        tests = {link.test for link in links}
        functions = set(map(_function, tests))
        for link, digest in earlier:
            text, now = source(_file(link))
            named = _function(link.test).rpartition("::")[2] in text and link.requirement in text
            exists = now == digest or (named and _function(link.test) not in functions)
            if now and exists and link.test not in tests:
                yield (
                    (link if link.failed else replace(link, outcome="not-run")),
                    digest,
                )

    earlier = []
    with suppress(InputError):
        earlier = _read(root)
    failures = {link.test for link, _ in earlier if link.failed}
    latest = [
        replace(it, outcome="failed") if it.outcome == "not-run" and it.test in failures else it
        for it in links
    ]
    pairs = [*((link, source(_file(link)).digest) for link in latest), *left_out()]
    if pairs or os.path.exists(root / FOLDER / _FILE):
        pairs.sort(key=lambda pair: _identity(pair[0]))
        store(root, _FILE, FORMAT_VERSION, {"links": [_entry(*pair) for pair in pairs]})


def _identity(link: Link) -> tuple[str, str, str]:
    return link.test, link.requirement, link.scenario or ""


def _function(test: str) -> str:
    """Name a test without its parameters."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


def _file(link: Link) -> str:
    return link.location.file if link.location else link.test.partition("::")[0]


def _entry(link: Link, digest: str) -> dict[str, Any]:
    return {
        "test": link.test,
        "requirement": link.requirement,
        "scenario": link.scenario,
        "outcome": link.outcome,
        "location": link.location and [link.location.file, link.location.line],
        "requirement_hashes": sorted(link.wordings or ()),
        "test_file_hash": digest,
    }


def _read(root: Path) -> list[tuple[Link, str]]:
    if not os.path.exists(root / FOLDER / _FILE):
        return []
    try:
        entries = stored(root, _FILE, FORMAT_VERSION)["links"]
        return [(_link(entry), entry["test_file_hash"]) for entry in entries]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            "the stored test results are damaged, or from another version of veriplan",
            "Run `pytest --veriplan` again, or delete the file.",
            Location(f"{FOLDER}/{_FILE}"),
        ) from error


def _link(entry: dict[str, Any]) -> Link:
    test, requirement, scenario = entry["test"], entry["requirement"], entry["scenario"]
    texts = all(isinstance(each, str) for each in (test, requirement, scenario or ""))
    if not texts:
        raise ValueError(entry)
    place = entry["location"]
    location = Location(str(place[0]), int(place[1])) if place else None
    wordings = frozenset(entry["requirement_hashes"])
    return Link(test, requirement, scenario, entry["outcome"], location, wordings=wordings)
