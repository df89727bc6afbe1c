"""The evidence log, and the key and hashes that it shares with the seal.

The log is in parts. Each is JSON lines chained by SHA-256, with a head that says where they end.
A part that git tracks is never added to, so branches merge without a conflict. A record names
the last ones of the other parts that its writer knew, and that orders the parts.

A record is on disk before the head that counts it. So after a kill the head may lag, and the last
line may be torn, but only past the head. Any fault at or before the head is tampering.
"""

from __future__ import annotations

import hashlib
import heapq
import hmac
import json
import os
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from veriplan import InputError, Location, Target, append_file, locked, write_atomically
from veriplan.git import GitError, ask_git
from veriplan.wording import counted

SEAL_FILE = "veriplan-seal.json"
KEY = "VERIPLAN_AUDIT_KEY"
KEY_FILE = "VERIPLAN_AUDIT_KEY_FILE"
FORMAT_VERSION = 3
_READABLE = (1, 2, 3)
"""Version 1 held the output of checks, and until 3 a log was one part. A log may mix them."""
LOG_FILE = "veriplan-evidence.jsonl"
HEAD_FILE = "veriplan-evidence.head"
PARTS_FOLDER = "veriplan-evidence"
RESTORE_LOG = "Set the right key, or restore the log's files from version control."


def audit_key(root: Path) -> bytes | None:
    """Read the key from its variable, or else from the file that the other variable names."""
    if key := os.environ.get(KEY, "").strip():
        return os.fsencode(key)
    if not (name := os.environ.get(KEY_FILE)):
        for variable in filter(os.environ.__contains__, (KEY, KEY_FILE)):  # A secret that CI lacks.
            raise InputError(f"{variable} is empty", "Give it a value, or unset it to use no key.")
        return None
    path = Path(name).expanduser().resolve()
    if any(path.is_relative_to(each.resolve()) for each in (root, Target(root, root).code_root)):
        message = f"the key file {path} is inside the project, where the work can read it"
        raise InputError(message, f"Move it outside, and set {KEY_FILE} to its new path.")
    try:
        content = path.read_bytes().strip()
    except OSError as error:
        message = f"cannot read the key file {path}: {error.strerror}"
        raise InputError(message, f"Correct {KEY_FILE}.") from error
    if not content:
        raise InputError(f"the key file {path} is empty", "Put a long random secret in it.")
    return content


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(value: object) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def sign(text: str, key: bytes | None) -> str | None:
    return hmac.new(key, text.encode(), hashlib.sha256).hexdigest() if key else None


def signature_problem(text: str, mac: object, key: bytes | None) -> str | None:
    """Say why a signature does not do. With a key, a missing one does not do either."""
    if key is None:
        return None if mac is None else f"is signed, and no key is set; set {KEY} or {KEY_FILE}"
    if mac is None:
        return "is not signed, though a key is set"
    matches = hmac.compare_digest(_canonical(mac), _canonical(sign(text, key)))
    return None if matches else "was not signed with this key: the key is wrong, or it was forged"


Record = dict[str, Any]


def is_record_file(name: str) -> bool:
    """Whether a path, written with `/`, is that of a seal or of a file of a log."""
    *folders, last = name.split("/")
    own = (SEAL_FILE, f".{SEAL_FILE}.new", LOG_FILE, HEAD_FILE)
    return last in own or folders[-1:] == [PARTS_FOLDER]


@dataclass(slots=True)
class _Part:
    path: Path
    records: list[Record] = field(default_factory=list)
    torn: bool = False
    size: int = 0
    """How many bytes the records take."""
    unended: bool = False
    """The last of them lacks its line end."""

    @property
    def head(self) -> Path:
        return self.path.with_suffix(".head")

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.path) or os.path.lexists(self.head)

    @property
    def name(self) -> str:
        first = self.path.name == LOG_FILE
        return "the evidence log" if first else f"the evidence log's part {self.path.name}"

    @property
    def last_hash(self) -> str | None:
        return self.records[-1]["hash"] if self.records else None


@dataclass(slots=True)
class Reading:
    records: list[Record] = field(default_factory=list)
    """In order, with `seq` counted over all parts. Empty if the log cannot be trusted."""
    problem: str | None = None
    """Why it cannot, if so."""
    torn: bool = False
    """The last writer was killed in mid-line. No finished record is lost."""
    parts: list[_Part] = field(default_factory=list)


class Log:
    def __init__(self, target: Target, key: bytes | None) -> None:
        self.path = target.folder / LOG_FILE
        self.location = Location(target.shown(self.path))
        self._folder = target.folder
        self._key = key

    @property
    def exists(self) -> bool:
        return bool(self._parts())

    @property
    def files(self) -> list[Path]:
        """Name the files of every part, and those of the first even before it is written."""
        parts = (_Part(self.path), *self._parts())
        return list(dict.fromkeys(path for part in parts for path in (part.path, part.head)))

    def locked(self) -> AbstractContextManager[None]:
        """Keep other writers out of the change's folder. The holder may still `append`."""
        return locked(self._folder)

    def append(self, kind: str, **fields: object) -> Record:
        """Add a record. Raise `InputError` if the log is broken, so that nothing papers over it."""
        with self.locked():
            reading = self.trusted()
            part = self._open_part(reading.parts)
            followed = {name for each in reading.records for name in _earlier(each)}
            ends = {each.last_hash for each in reading.parts if each is not part}
            record: Record = {"kind": kind, "time": round(time.time(), 3), **fields}
            record["format_version"] = FORMAT_VERSION
            record["seq"], record["prev"] = len(part.records) + 1, part.last_hash
            record["follows"] = sorted(filter(None, ends - followed))
            record = dict(json.loads(_canonical(record)))  # As a reader will see it.
            record["hash"] = digest(record)
            record["mac"] = sign(record["hash"], self._key)
            self._write(record, part)
            return record

    def _open_part(self, parts: list[_Part]) -> _Part:
        """Choose the first part, or else one that no other branch can have or make."""
        try:
            listed = ask_git(self._folder, "ls-files", "-z", "--", LOG_FILE, PARTS_FOLDER)
        except GitError:
            return parts[-1] if parts else _Part(self.path)
        tracked = {self._folder / os.fsdecode(name) for name in listed.split(b"\0")}
        if free := [part for part in parts if part.path not in tracked]:
            return free[-1]
        if not parts:
            return _Part(self.path)
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}.jsonl"
        return _Part(self._folder / PARTS_FOLDER / name)

    def _write(self, record: Record, part: _Part) -> None:
        """Write a record after the last whole one, and then count it."""
        if not part.exists:
            # A writer that was killed here left a draft under a name that nobody will use again.
            for draft in (self._folder / PARTS_FOLDER).glob(".*.tmp"):
                draft.unlink()
            self._anchor(part, 0, None)
        line = b"\n" * part.unended + _canonical(record).encode() + b"\n"
        append_file(part.path, line, keep=part.size)
        self._anchor(part, record["seq"], record["hash"])

    def _anchor(self, part: _Part, count: int, last: str | None) -> None:
        head = {"format_version": FORMAT_VERSION, "count": count, "hash": last}
        signed = {**head, "mac": sign(f"head {_canonical(head)}", self._key)}
        write_atomically(part.head, _canonical(signed).encode() + b"\n")

    def trusted(self) -> Reading:
        """Read the log. Raise `InputError` if it is broken."""
        reading = self.read()
        if reading.problem:
            raise InputError(reading.problem, RESTORE_LOG, self.location)
        return reading

    def read(self) -> Reading:
        """Verify the chains. This takes no lock: a head is read first, and never runs ahead."""
        try:
            if (self._folder / PARTS_FOLDER).is_symlink():
                return Reading(problem=f"{PARTS_FOLDER} is a symbolic link")
            parts = list(map(self._verified, self._parts()))
            records = _in_order(parts)
        except _BrokenError as error:
            return Reading(problem=str(error))
        except OSError as error:
            return Reading(problem=f"cannot read the evidence log: {error.strerror}")
        latest = (None, *(each["hash"] for each in records[-1:]))
        torn = any(part.torn and part.last_hash in latest for part in parts)
        return Reading(records, None, torn, parts)

    def _parts(self) -> list[_Part]:
        later: set[Path] = set()
        with suppress(FileNotFoundError, NotADirectoryError):
            for path in (self._folder / PARTS_FOLDER).iterdir():
                if path.suffix in (".jsonl", ".head") and not path.name.startswith("."):
                    later.add(path.with_suffix(".jsonl"))
        return [part for part in map(_Part, (self.path, *sorted(later))) if part.exists]

    def _verified(self, part: _Part) -> _Part:
        for path in (part.path, part.head):
            if path.is_symlink() or (path.exists() and not path.is_file()):
                raise _BrokenError(f"{path.name} is a symbolic link, or no regular file")
        count, last = self._read_head(part)
        self._read_records(part, count)
        records = part.records
        if len(records) < count:
            fate = "cut" if part.path.exists() else "deleted"
            lost = f"its head counts {counted(count, 'record')}, and it has {len(records):,}"
            raise _BrokenError(f"{part.name} was {fate}: {lost}")
        if count and records[count - 1]["hash"] != last:
            raise _BrokenError(f"{part.name} is not the one that its head anchors")
        return part

    def _read_head(self, part: _Part) -> tuple[int, object]:
        name = part.head.name
        if not part.head.exists():
            raise _BrokenError(f"{name} was deleted, so a cut in the log would not show")
        head = _parse(part.head.read_bytes(), name)
        if head is None or type(head.get("count")) is not int or head["count"] < 0:
            raise _BrokenError(f"{name} was edited")
        mac = head.pop("mac", None)
        if problem := signature_problem(f"head {_canonical(head)}", mac, self._key):
            raise _BrokenError(f"{part.name} {problem}")
        return head["count"], head.get("hash")

    def _read_records(self, part: _Part, count: int) -> None:
        data = part.path.read_bytes() if part.path.exists() else b""
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            where = f"line {number} of {part.name}"
            record = _parse(line, where)
            unended = part.size + len(line) == len(data) and not line.endswith(b"\n")
            if record is None and unended and number > count:
                part.torn = True
                return
            if not (record and record.get("hash") == digest(_body(record)) and _is_sound(record)):
                raise _BrokenError(f"{where} was edited")
            if (record.get("seq"), record.get("prev")) != (number, part.last_hash):
                raise _BrokenError(f"{where} is out of order: records were moved or removed")
            if problem := signature_problem(record["hash"], record.get("mac"), self._key):
                raise _BrokenError(f"{where} {problem}")
            part.records.append(record)
            part.size += len(line)
            part.unended = unended


def _is_sound(record: Record) -> bool:
    follows = record.get("follows", [])
    named = isinstance(follows, list) and all(isinstance(each, str) for each in follows)
    return named and type(record.get("time")) in (int, float)


def _earlier(record: Record) -> list[str]:
    return list(filter(None, (record["prev"], *record.get("follows", ()))))


def _in_order(parts: list[_Part]) -> list[Record]:
    """Put each record after those that its writer knew. Between branches, the clocks decide."""
    known = {record["hash"]: record for part in parts for record in part.records}
    for part in parts:
        if any(name not in known for record in part.records for name in _earlier(record)):
            raise _BrokenError(f"{part.name} follows records that were deleted")
    sorter = TopologicalSorter({name: _earlier(record) for name, record in known.items()})
    sorter.prepare()
    ready: list[tuple[float, str]] = []
    ordered: list[Record] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, (known[name]["time"], name))
        _, name = heapq.heappop(ready)
        sorter.done(name)
        ordered.append({**known[name], "seq": len(ordered) + 1})
    return ordered


class _BrokenError(Exception):
    """The log cannot be trusted."""


def _body(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in ("hash", "mac")}


def _parse(data: bytes, where: str) -> Record | None:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict) and value.get("format_version", FORMAT_VERSION) not in _READABLE:
        raise _BrokenError(f"{where} is in a format that this version of veriplan does not know")
    return value if isinstance(value, dict) else None
