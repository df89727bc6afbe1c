"""Making a change from the text of its tasks and a few sentences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from veriplan._data.settings import Settings
from veriplan._data.source import Change
from veriplan._engine.plugins import Plugins
from veriplan._engine.verifier import Verifier
from veriplan.layout import default_layout


def _sample(name: str, tasks: str, rules: Sequence[str]) -> Change:
    return default_layout().sample(name, tasks, rules)


def spec_of(*rules: str) -> str:
    """Make a spec with a requirement for each rule: `Rule 1`, `Rule 2` and so on."""
    return _sample("demo", "", rules).specs[0][1].text


def write_change(root: Path, tasks: str | bytes, spec: str | bytes, name: str = "demo") -> Path:
    """Write a change into the project at `root`, and return its folder.

    Its one spec is of the capability `core`.
    """
    change = _sample(name, "", ())
    folder = root / change.folder
    for document, content in zip(change.documents, (tasks, spec), strict=True):
        path = document.path
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def verifier_of(
    tasks: str, *rules: str, plugins: Plugins | Iterable[object] = (), **settings: Any
) -> Verifier:
    """Make a verifier that reads no file and no variable. Its profile is lax unless you say.

    `plugins` are used beside the installed ones, and `settings` are fields of `Settings`.
    """
    change = replace(_sample("demo", tasks, rules), folder="")
    loaded = plugins if isinstance(plugins, Plugins) else Plugins(plugins)
    return Verifier(change, Settings(**{"profile": "lax", **settings}), loaded)
