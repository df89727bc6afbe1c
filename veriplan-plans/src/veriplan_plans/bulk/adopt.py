"""`veriplan init --adopt`: settings and a baseline with which an existing project passes."""

from __future__ import annotations

import json
import posixpath
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from veriplan import Plugins, Project, Report, read_document
from veriplan.layout import layouts_of
from veriplan.wording import counted
from veriplan.yaml_reader import load_yaml
from veriplan_plans.bulk.baseline import as_text, known_findings, read_baseline, set_aside

_BASELINE = "veriplan-baseline.json"
_REFUSED = {"archive-refused": "blocker"}
_WHY = {
    "profile": "Accept requirements that name no task. Tests decide those.",
    "severity": "Fail on whatever would stop the change from being archived.",
    "baseline": "The faults of the day on which this was set up. Only new ones fail.",
    "tests": "How to run the tests, and where their results are.",
}


class Adoption(NamedTuple):
    file: str
    """The settings."""
    settings: dict[str, object]
    """What they lack. `severity` has only its missing code."""
    baseline: tuple[str, str] | None
    """The name and text of a new baseline."""
    said: list[str]

    def block(self, key: str) -> str:
        """Write one of the settings as YAML, under a comment that says what it is for."""
        value = self.settings[key]
        if isinstance(value, dict):
            value = "".join(f"\n  {name}: {_scalar(each)}" for name, each in value.items())
        else:
            value = f" {value}"
        return f"# {_WHY.get(key, key)}\n{key}:{value}\n"


def _scalar(value: object) -> str:
    return str(value) if str(value).isalpha() else json.dumps(value)


def _has_profile(root: Path, file: str) -> bool:
    keys = load_yaml(read_document(root / file, file)).values if (root / file).exists() else ()
    return "profile" in map(str.lower, keys)


def adoption(root: Path, plugins: Plugins, more: Mapping[str, object]) -> Adoption:
    """Work it out, and write nothing. What is set already stays, and so does a baseline."""
    layout = layouts_of(root)[0]
    now = Project(root, {}, plugins).settings
    settings: dict[str, object] = {}
    if now.profile == "strict" and not _has_profile(root, now.file):
        settings["profile"] = "lax"
    if layout.archive and not now.severity.keys() & _REFUSED:
        settings["severity"] = _REFUSED
    settings |= {key: value for key, value in more.items() if key not in now.sections}
    name = str(now.sections.get("baseline") or "")
    if name and (root / name).exists():
        read_baseline(root / name)  # A damaged one is not "up to date".
        return Adoption(now.file, settings, None, [])
    severity = {**now.severity, **(_REFUSED if "severity" in settings else {})}
    project = Project(root, {"profile": settings.get("profile"), "severity": severity}, plugins)
    report = Report(tuple(each.report() for each in (*project.changes, project.standing)))
    known = Counter(
        {it: count for it, count in known_findings(report).items() if it.severity != "info"}
    )
    if not name:
        settings["baseline"] = name = posixpath.join(posixpath.dirname(now.file), _BASELINE)
    said = [f"The baseline sets aside {counted(known.total(), 'known finding')}."]
    if failing := [each.name for each in set_aside(report, known).changes[:-1] if each.exit_code]:
        said.append(
            f"`veriplan check` still fails on {counted(len(failing), 'change')}, such as "
            f"{failing[0]}: no baseline hides a violated claim, or one that cannot be read."
        )
    return Adoption(now.file, settings, (name, as_text(known)), said)
