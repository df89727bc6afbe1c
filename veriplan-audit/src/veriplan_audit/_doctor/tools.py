"""What is installed. No tool is started."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from shutil import which

from veriplan import Plugins
from veriplan_audit._doctor.diagnosis import Diagnosis, fault

_PROGRAMS = (
    ("spin", ("spin",), "`apt install spin` or `brew install spin`"),
    ("compiler", ("gcc", "cc", "clang"), "`apt install gcc` or `xcode-select --install`"),
)


def installation(plugins: Plugins) -> Iterator[Diagnosis]:
    loaded = [
        f"{info.name} (turned off)" if info.disabled else info.name
        for info in plugins.infos
        if info.entries and not info.error
    ]
    yield Diagnosis("plugins", "ok", ", ".join(loaded))
    yield from (fault("plugins", finding) for finding in plugins.findings())
    for subject, names, install in _PROGRAMS:
        if path := next(filter(None, map(which, names)), None):
            yield Diagnosis(subject, "ok", path)
        else:
            message = "not on PATH; only `--checker spin` and `--compare` need it"
            yield Diagnosis(subject, "absent", message, f"Run {install}.")
    yield _z3()


def _z3() -> Diagnosis:
    try:
        if find_spec("z3"):
            return Diagnosis("z3", "ok", import_module("z3").get_version_string())
    except Exception as error:  # noqa: BLE001
        fix = "Run `pip install --force-reinstall z3-solver` where veriplan is installed."
        return Diagnosis("z3", "warning", f"installed, but cannot be loaded: {error}", fix)
    fix = "Install the `smt` extra: in a checkout of veriplan, run `pip install '.[smt]'`."
    message = "not installed; `veriplan consistency` and checks of constraints need it"
    return Diagnosis("z3", "absent", message, fix)
