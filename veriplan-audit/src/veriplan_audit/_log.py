"""The evidence log, and the key and hashes that it shares with the seal.

The log is JSON lines chained by SHA-256, with a head that says where they end.
A record is on disk before the head that counts it. So after a kill the head may lag, and the last
line may be torn, but only past the head. Any fault at or before the head is tampering.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from veriplan import InputError, Location, Target, append_file, locked, write_atomically
from veriplan.wording import counted

SEAL_FILE = "veriplan-seal.json"
KEY = "VERIPLAN_AUDIT_KEY"
KEY_FILE = "VERIPLAN_AUDIT_KEY_FILE"
FORMAT_VERSION = 2
_READABLE = (1, 2)
"""Version 1 held the output of checks. One log may have records of both."""
LOG_FILE = "veriplan-evidence.jsonl"
HEAD_FILE = "veriplan-evidence.head"
RESTORE_LOG = "Set the right key, or restore the log and its head from version control."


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


@dataclass(slots=True)
class Reading:
    records: list[Record] = field(default_factory=list)
    """Those that verify, up to the first that does not."""
    problem: str | None = None
    """Why the log cannot be trusted, if so."""
    torn: bool = False
    """A writer was killed in mid-line. No finished record is lost."""
    size: int = 0
    """How many bytes the records take."""
    unended: bool = False
    """The last of them lacks its line end."""

    @property
    def last_hash(self) -> str | None:
        return self.records[-1]["hash"] if self.records else None


class Log:
    def __init__(self, target: Target, key: bytes | None) -> None:
        self.path = target.folder / LOG_FILE
        self.location = Location(target.shown(self.path))
        self._head = target.folder / HEAD_FILE
        self._key = key

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.path) or os.path.lexists(self._head)

    def locked(self) -> AbstractContextManager[None]:
        """Keep other writers out of the change's folder. The holder may still `append`."""
        return locked(self.path.parent)

    def append(self, kind: str, **fields: object) -> Record:
        """Add a record. Raise `InputError` if the log is broken, so that nothing papers over it."""
        with self.locked():
            reading = self.trusted()
            record: Record = {"kind": kind, "time": round(time.time(), 3), **fields}
            record["format_version"] = FORMAT_VERSION
            record["seq"], record["prev"] = len(reading.records) + 1, reading.last_hash
            record = dict(json.loads(_canonical(record)))  # As a reader will see it.
            record["hash"] = digest(record)
            record["mac"] = sign(record["hash"], self._key)
            self._write(record, reading)
            return record

    def _write(self, record: Record, reading: Reading) -> None:
        """Write a record after the last whole one, and then count it."""
        if not self.exists:
            self._anchor(0, None)
        line = b"\n" * reading.unended + _canonical(record).encode() + b"\n"
        append_file(self.path, line, keep=reading.size)
        self._anchor(record["seq"], record["hash"])

    def _anchor(self, count: int, last: str | None) -> None:
        head = {"format_version": FORMAT_VERSION, "count": count, "hash": last}
        signed = {**head, "mac": sign(f"head {_canonical(head)}", self._key)}
        write_atomically(self._head, _canonical(signed).encode() + b"\n")

    def trusted(self) -> Reading:
        """Read the log. Raise `InputError` if it is broken."""
        reading = self.read()
        if reading.problem:
            raise InputError(reading.problem, RESTORE_LOG, self.location)
        return reading

    def read(self) -> Reading:
        """Verify the chain. This takes no lock: the head is read first, and never runs ahead."""
        reading = Reading()
        try:
            if self.exists:
                self._verify(reading)
        except _BrokenError as error:
            reading.problem = str(error)
        except OSError as error:
            reading.problem = f"cannot read the evidence log: {error.strerror}"
        return reading

    def _verify(self, reading: Reading) -> None:
        for path in (self.path, self._head):
            if path.is_symlink() or (path.exists() and not path.is_file()):
                raise _BrokenError(f"{path.name} is a symbolic link, or no regular file")
        count, last = self._read_head()
        self._read_records(reading, count)
        records = reading.records
        if len(records) < count:
            fate = "cut" if self.path.exists() else "deleted"
            lost = f"its head counts {counted(count, 'record')}, and it has {len(records):,}"
            raise _BrokenError(f"the evidence log was {fate}: {lost}")
        if count and records[count - 1]["hash"] != last:
            raise _BrokenError("the evidence log is not the one that its head anchors")

    def _read_head(self) -> tuple[int, object]:
        if not self._head.exists():
            raise _BrokenError(f"{HEAD_FILE} was deleted, so a cut in the log would not show")
        head = _parse(self._head.read_bytes(), HEAD_FILE)
        if head is None or type(head.get("count")) is not int or head["count"] < 0:
            raise _BrokenError(f"{HEAD_FILE} was edited")
        mac = head.pop("mac", None)
        if problem := signature_problem(f"head {_canonical(head)}", mac, self._key):
            raise _BrokenError(f"the evidence log {problem}")
        return head["count"], head.get("hash")

    def _read_records(self, reading: Reading, count: int) -> None:
        data = self.path.read_bytes() if self.path.exists() else b""
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            where = f"line {number} of the evidence log"
            record = _parse(line, where)
            unended = reading.size + len(line) == len(data) and not line.endswith(b"\n")
            if record is None and unended and number > count:
                reading.torn = True
                return
            if record is None or record.get("hash") != digest(_body(record)):
                raise _BrokenError(f"{where} was edited")
            if (record.get("seq"), record.get("prev")) != (number, reading.last_hash):
                raise _BrokenError(f"{where} is out of order: records were moved or removed")
            if problem := signature_problem(record["hash"], record.get("mac"), self._key):
                raise _BrokenError(f"{where} {problem}")
            reading.records.append(record)
            reading.size += len(line)
            reading.unended = unended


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
