"""Requirements as pytest items, and tests as evidence for requirements.

Every pytest run imports this module, so it loads nothing of veriplan without `--veriplan`,
`--junitxml` or an audit.
"""

from __future__ import annotations

import os
from collections.abc import Callable

import pytest

_MARKERS = (
    "requirement(id, scenario=None, smoke=None): this test is evidence for `capability::Title`",
    "veriplan: a requirement or a plan, collected by --veriplan",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("veriplan", "OpenSpec requirements as tests")
    group.addoption(
        "--veriplan", action="store_true", help="collect each SHALL requirement as a test"
    )

    text = "collect only these changes, and no standing specs"
    group.addoption("--veriplan-change", action="append", metavar="NAME", help=text)
    parser.addini("veriplan_change", text, type="args")

    text = "fail a requirement that needs a test, instead of skipping it"
    group.addoption("--veriplan-require-tests", action="store_true", help=text)
    parser.addini("veriplan_require_tests", text, type="bool", default=None)

    for name, metavar, text in (
        ("profile", "NAME", "strict, moderate or lax"),
        ("checker", "NAME", "the model checker to use"),
        ("root", "DIR", "the project's folder"),
    ):
        group.addoption(f"--veriplan-{name}", metavar=metavar, help=text)
        parser.addini(f"veriplan_{name}", text)


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    if config.getoption("veriplan") and not config.getoption("help"):
        from pytest_veriplan._run import register  # noqa: PLC0415

        register(config)
    elif config.getoption("xmlpath", None):
        from pytest_veriplan._junit import register_alone  # noqa: PLC0415

        register_alone(config)
    # A pytest that the tests start is no part of this run, so it must not inherit the variable.
    passed_on = getattr(config, "workerinput", {}).get("veriplan_run_report")
    if folder := os.environ.pop("VERIPLAN_RUN_REPORT", passed_on):
        from pytest_veriplan._witness import Witness  # noqa: PLC0415

        config.pluginmanager.register(Witness(config, folder), "veriplan-witness")


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_bdd_apply_tag(tag: str, function: Callable[..., object]) -> object:
    mark = mark_of_tag(tag)
    return mark and mark(function)


def mark_of_tag(tag: str) -> pytest.MarkDecorator | None:
    """Read the Gherkin tag `req:auth::Log_in`, or `req:auth::Log_in,scenario:Wrong_password`."""
    if not tag.startswith("req:"):
        return None
    name, _, scenario = tag.removeprefix("req:").partition(",scenario:")
    return pytest.mark.requirement.with_args(name, scenario=scenario or None)
