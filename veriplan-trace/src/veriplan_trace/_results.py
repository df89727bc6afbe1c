"""The results that `veriplan check` leaves in `.veriplan/results.json`."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from veriplan import VERDICTS, Change, ChangeReport, StoredResults
from veriplan.git import came_with_checkout
from veriplan.store import FOLDER, store, stored

FORMAT_VERSION = 1
_FILE = "results.json"


def stored_results(change: Change) -> StoredResults:
    """Read a change's saved verdicts. A damaged file, or one of another version, is `missing`."""
    content = stored(change.root, _FILE, FORMAT_VERSION) if change.root else {}
    with suppress(LookupError, TypeError, ValueError):
        entry = content["changes"][change.folder]
        foreign = change.root and came_with_checkout(change.root, f"{FOLDER}/{_FILE}")
        if foreign or change.errors or entry["input_hash"] != input_hash(change):
            return StoredResults("stale", {})
        verdicts = {
            item["id"]: tuple(VERDICTS[VERDICTS.index(each["verdict"])] for each in item["claims"])
            for item in entry["requirements"]
        }
        return StoredResults("current", verdicts)
    return StoredResults("missing", {})


def input_hash(change: Change) -> str:
    """Hash all that a change's results were made from."""
    content = [(document.path, document.text) for document in change.documents]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def save_results(reports: Iterable[ChangeReport]) -> None:
    """Store each change's verdicts in its project, unless the project is read-only."""
    projects: dict[Path, dict[str, Any]] = {}
    for report in reports:
        change = report.plan.change
        if change.root and report.settings.stage == "model-check":
            projects.setdefault(change.root, {})[change.folder] = _entry(report)
    for root, entries in projects.items():
        earlier = stored(root, _FILE, FORMAT_VERSION).get("changes")
        earlier = earlier if isinstance(earlier, dict) else {}
        kept = {name: entry for name, entry in earlier.items() if os.path.exists(root / name)}
        store(root, _FILE, FORMAT_VERSION, {"changes": dict(sorted((kept | entries).items()))})


def _entry(report: ChangeReport) -> dict[str, Any]:
    return {
        "name": report.name,
        "input_hash": input_hash(report.plan.change),
        "profile": report.settings.profile,
        "valid": report.valid,
        "exit_code": report.exit_code,
        "requirements": [
            {
                "id": result.id,
                "verdict": result.verdict,
                "claims": [
                    {
                        "text": each.claim.text,
                        "line": each.claim.location.line,
                        "category": each.claim.category,
                        "verdict": each.verdict,
                        "evidence": each.evidence,
                    }
                    for each in result.claims
                ],
            }
            for result in report.requirements
        ],
    }
