"""Hashes, and the key that signs them."""

from __future__ import annotations

import hashlib
import hmac
import json
import os
from pathlib import Path

from veriplan import InputError, Target

KEY = "VERIPLAN_AUDIT_KEY"
KEY_FILE = "VERIPLAN_AUDIT_KEY_FILE"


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


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def sign(text: str, key: bytes | None) -> str | None:
    return hmac.new(key, text.encode(), hashlib.sha256).hexdigest() if key else None


def signature_problem(text: str, mac: object, key: bytes | None) -> str | None:
    """Say why a signature does not do. With a key, a missing one does not do either."""
    if key is None:
        return None if mac is None else f"is signed, and no key is set; set {KEY} or {KEY_FILE}"
    if mac is None:
        return "is not signed, though a key is set"
    matches = hmac.compare_digest(canonical(mac), canonical(sign(text, key)))
    return None if matches else "was not signed with this key: the key is wrong, or it was forged"
