"""The linked tests that a test run leaves in `.veriplan/links.json`."""

from __future__ import annotations

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from veriplan import InputError, Link, Location, read_document
from veriplan.git import came_with_checkout
from veriplan.store import FOLDER, store, stored
from veriplan_trace.links import Declared

FORMAT_VERSION = 2
_FILE = "links.json"
_PLAIN_FIELDS = ("test", "requirement", "scenario", "outcome", "reason", "checked", "smoke")
_SINCE_VERSION_1 = {"reason": "", "checked": None, "smoke": "", "source": None, "confirmed": ()}


class _Source(NamedTuple):
    text: str
    digest: str


class Stored(NamedTuple):
    links: list[Link]
    code: dict[str, str] | None
    """The hash of each file that the tests ran on. Version 1 has none."""
    written: float


def read_links(root: Path) -> Stored:
    """Read the stored links. Raise `InputError` if there are some that cannot be read.

    A pass that came with the checkout is only somebody's word, so its test counts as not run.
    """
    pairs, code = _read(root)
    links = [link for link, _ in pairs]
    if links and came_with_checkout(root, f"{FOLDER}/{_FILE}"):
        links = list(map(_not_run, links))
    return Stored(links, code, (root / FOLDER / _FILE).stat().st_mtime if links else 0)


def with_declared(run: Sequence[Link], declared: Sequence[Declared]) -> list[Link]:
    """Bring a stored run up to date with the links that the project declares now."""
    results: defaultdict[tuple[object, ...], list[Link]] = defaultdict(list)
    for link in run:
        if link.origin:
            for test in (_function(link.test), link.source):
                results[test, link.requirement, link.scenario].append(link)
    found = [link for link in run if not link.origin]
    for link in (each.link for each in declared if not each.is_marker):
        keys = [(it, link.requirement, link.scenario) for it in (link.test, link.source)]
        own = dict.fromkeys(it for key in keys for it in results[key]) if link.source else ()
        now = [replace(it, confirmed=link.confirmed, location=link.location) for it in own]
        found += now or [link]
    return found


def _not_run(link: Link) -> Link:
    return link if link.failed else replace(link, outcome="not-run", reason="", checked=None)


def write_links(root: Path, links: Sequence[Link], code: Callable[[], dict[str, str]]) -> None:
    """Store a run's links and its `code`, and remember the linked tests that it left out."""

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
            if link.origin:  # The project declares it, so a run lists it or it is gone.
                continue
            text, now = source(_file(link))
            named = _function(link.test).rpartition("::")[2] in text and link.requirement in text
            exists = now == digest or (named and _function(link.test) not in functions)
            if now and exists and link.test not in tests:
                unwritten = link.outcome == "stub" and now == digest
                yield link if unwritten else _not_run(link), digest

    earlier: list[tuple[Link, str]] = []
    with suppress(InputError):
        earlier, _ = _read(root)
    failures = {link.test: link.outcome for link, _ in earlier if link.failed}
    latest = [
        replace(it, outcome=failures.get(it.test, it.outcome)) if it.outcome == "not-run" else it
        for it in links
    ]
    pairs = [*((link, source(_file(link)).digest) for link in latest), *left_out()]
    if pairs or os.path.exists(root / FOLDER / _FILE):
        pairs.sort(key=lambda pair: _identity(pair[0]))
        entries = [_entry(*pair) for pair in pairs]
        store(root, _FILE, FORMAT_VERSION, {"links": entries, "code": code()})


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
        "reason": link.reason,
        "checked": link.checked,
        "smoke": link.smoke,
        "origin": link.origin,
        "location": link.location and [link.location.file, link.location.line],
        "source": link.source and [link.source.file, link.source.line],
        "confirmed": sorted(link.confirmed),
        "requirement_hashes": sorted(link.wordings or ()),
        "test_file_hash": digest,
    }


def _read(root: Path) -> tuple[list[tuple[Link, str]], dict[str, str] | None]:
    if not os.path.exists(root / FOLDER / _FILE):
        return [], None
    try:
        current = stored(root, _FILE, FORMAT_VERSION)
        entries = (current or stored(root, _FILE, 1))["links"]
        code = dict(current["code"]) if current else None
        return [(_link(_SINCE_VERSION_1 | it), it["test_file_hash"]) for it in entries], code
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            "the stored test results are damaged, or from another version of veriplan",
            "Run `pytest --veriplan` again, or delete the file.",
            Location(f"{FOLDER}/{_FILE}"),
        ) from error


def _link(entry: dict[str, Any]) -> Link:
    texts = [entry[key] for key in ("test", "requirement", "reason", "smoke")]
    texts += (entry["scenario"] or "", *entry["confirmed"])
    if not all(isinstance(it, str) for it in texts) or entry["checked"] not in (None, True, False):
        raise ValueError(entry)
    return Link(
        **{key: entry[key] for key in _PLAIN_FIELDS},
        location=_location(entry["location"]),
        source=_location(entry["source"]),
        origin=entry.get("origin", ""),
        wordings=frozenset(entry["requirement_hashes"]),
        confirmed=frozenset(entry["confirmed"]),
    )


def _location(place: Sequence[Any] | None) -> Location | None:
    return Location(str(place[0]), int(place[1])) if place else None
