"""OpenSpec's own configuration: a project's config.yaml, the store it points to, and schemas."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from veriplan import Finding, InputError, Rule, YamlFile, read_document
from veriplan.layout import looks_like_settings, stray_settings
from veriplan.wording import did_you_mean, nearest
from veriplan.yaml_reader import load_yaml

IGNORED_CONFIG = Rule(
    code="ignored-config",
    severity="warning",
    cause="OpenSpec ignores openspec/config.yaml, or a part of it.",
    reason="The schema, context or rules that it gives never reach an agent.",
    fix="Correct the line that is shown.",
    place="other",
    bad="rules:\n  specs:\n    - Format: WHEN and THEN",
    good='rules:\n  specs:\n    - "Format: WHEN and THEN"',
    baseline=True,
    advice=True,
)

DEFAULT_SCHEMA = "spec-driven"
_STORE_ID = ".openspec-store/store.yaml"
_MOST_CONTEXT = 50 * 1024
_FIELDS = {
    "schema": (str, "a name"),
    "context": (str, "text"),
    "store": (str, "a store's id"),
    "rules": (dict, "a list of rules for each artifact"),
    "operations": (dict, "a set of keys and values"),
    "githubCopilot": (dict, "a set of keys and values"),
    "references": (list, "a list of stores"),
}


def user_folder() -> Path:
    """Find where OpenSpec keeps a user's schemas and list of stores."""
    home, windows = Path(os.path.expanduser("~")), os.name == "nt"
    usual = home / ("AppData/Local" if windows else ".local/share")
    local = os.environ.get("LOCALAPPDATA") if windows else None
    return Path(os.environ.get("XDG_DATA_HOME") or local or usual, "openspec")


def _load(root: Path, path: str) -> YamlFile | None:
    return load_yaml(read_document(root / path, path)) if os.path.lexists(root / path) else None


def project_config(root: Path) -> YamlFile | None:
    return _load(root, "openspec/config.yaml") or _load(root, "openspec/config.yml")


def _schema_file(root: Path, name: object) -> str | None:
    """Find the project's schema of this name, relative to `root`; or else the user's, in full."""
    if not isinstance(name, str) or name in (".", "..") or re.search(r"[\\/:]", name):
        return None
    paths = (f"{top}/schemas/{name}/schema.yaml" for top in ("openspec", user_folder().as_posix()))
    return next((path for path in paths if os.path.lexists(root / path)), None)


def named_schema(root: Path, name: object) -> YamlFile | None:
    path = _schema_file(root, name)
    return _load(root, path) if path else None


def _holds_plans(root: Path) -> bool:
    folders = (root / "openspec" / name for name in ("changes", "specs"))
    return any(os.path.isdir(each) and not os.path.exists(each / _STORE_ID) for each in folders)


def follow_store(root: Path) -> Path:
    """Give the store that a project points to, or else the project. Raise if the store is lost."""
    config = None if _holds_plans(root) else project_config(root)
    if not config:
        return root
    if "store" not in config.values:
        # With no plans here either, a misspelt pointer would pass as an empty project.
        if slip := nearest("store", config.values, cutoff=0.75):
            message = f"OpenSpec does not read `{slip}`"
            raise InputError(message, "Did you mean `store`?", config.locate(slip))
        return root
    name, place = config.values["store"], config.locate("store")
    if not isinstance(name, str):
        raise InputError("`store` is not one store's id", "Write it as in `store: team`.", place)
    stores = _registered_stores()
    fix = f"Run `openspec store register PATH --id {name}`, or give veriplan the store's folder."
    if name not in stores:
        message = f"the plans are in the store `{name}`, which is not registered on this machine"
        raise InputError(message, f"{did_you_mean(name, stores) or ''} {fix}".strip(), place)
    store = Path(os.path.realpath(stores[name]))
    identity = _load(Path(), (store / _STORE_ID).as_posix())
    if not (identity and identity.values.get("id") == name and os.path.isdir(store / "openspec")):
        message = f"the store `{name}` is registered at {store}, but is not there"
        raise InputError(message, f"Run `openspec store doctor {name}`.", place)
    for each in filter(looks_like_settings, sorted(os.listdir(root / "openspec"))):
        raise stray_settings(f"openspec/{each}", f"{store.as_posix()}/openspec/veriplan.yaml")
    return store


def _registered_stores() -> dict[str, str]:
    registry = _load(Path(), (user_folder() / "stores/registry.yaml").as_posix())
    listed = registry.values.get("stores") if registry else None
    stores = {}
    for name, entry in listed.items() if isinstance(listed, dict) else ():
        match entry:
            case {"backend": {"local_path": str(path)}}:
                stores[str(name)] = path
    return stores


def ignored_config(root: Path) -> Iterator[Finding]:
    """Warn of what OpenSpec drops from config.yaml, and so never tells an agent."""
    try:
        config = project_config(root)
    except InputError as error:
        message = f"OpenSpec ignores this file: {error.message}"
        yield IGNORED_CONFIG.finding(message, error.location, error.fix)
        return
    if config:
        for keys, problem, fix in _ignored(root, config):
            message = f"OpenSpec ignores `{'.'.join(keys)}`, {problem}"
            yield IGNORED_CONFIG.finding(message, config.locate(*keys), fix)


def _ignored(root: Path, config: YamlFile) -> Iterator[tuple[tuple[str, ...], str, str]]:
    for key, value in config.values.items():
        if key not in _FIELDS:
            if meant := nearest(key, _FIELDS, cutoff=0.8):
                yield (key,), "which is not one of its keys", f"Did you mean `{meant}`?"
        elif not isinstance(value, _FIELDS[key][0]):
            if value is not None:
                yield (key,), f"which is not {_FIELDS[key][1]}", f"Make it {_FIELDS[key][1]}."
        elif key == "context" and len(str(value).encode(errors="replace")) > _MOST_CONTEXT:
            yield (key,), "which is over 50 KB", "Shorten it."
        elif key == "store" and _holds_plans(root):
            fix = "Remove this line, or move openspec/changes and openspec/specs to the store."
            yield (key,), "because this project has plans of its own", fix
        elif key == "schema" and value != DEFAULT_SCHEMA and not _schema_file(root, value):
            fix = "Put the schema in openspec/schemas/. Until then, only tasks.md holds tasks."
            yield (key,), f"because there is no schema `{value}` on this machine", fix
        elif key == "rules" and isinstance(value, dict):
            for artifact, rules in value.items():
                if not (isinstance(rules, list) and all(isinstance(each, str) for each in rules)):
                    fix = "Start each rule with `- `, and put quotes around any that holds `: `."
                    yield (key, str(artifact)), "which is not a list of texts", fix
