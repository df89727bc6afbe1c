"""The flags, pytest options and JSON Schemas as facts, one a line. A break loses one."""

import argparse
import dataclasses
import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest_veriplan
import veriplan
from veriplan.cli import _parser

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
_MANUAL = (HERE / "programs-0.1.0.md").read_text("utf-8")
RELEASED_PROGRAMS = re.findall(r"```python\n(.*?)```", _MANUAL, re.DOTALL)

_REQUIRES = " requires:"


def broken(promised, facts):
    """List the promises that the facts do not keep. To require less of a caller keeps one."""
    required = dict(_required(fact) for fact in facts if _REQUIRES in fact)

    def kept(promise):
        if _REQUIRES not in promise:
            return promise in facts
        name, allowed = _required(promise)
        return name in required and required[name] <= allowed

    return [promise for promise in promised if not kept(promise)]


def _required(fact):
    name, _, names = fact.partition(_REQUIRES)
    return name, set(names.split())


def _requires(name, names):
    return " ".join([name + _REQUIRES, *names])


def commands():
    """Each command's parser, by name."""
    actions = _parser(veriplan.Plugins())._actions
    return next(each.choices for each in actions if isinstance(each, argparse._SubParsersAction))


def cli():
    yield from arguments("veriplan", _parser(veriplan.Plugins()))
    for name, parser in commands().items():
        yield from arguments(f"veriplan {name}", parser)
    for _, name in veriplan.Plugins().gather("veriplan_formats", str, []):
        yield f"veriplan check --format may be {name}"
    # A flag that is left unset gets its value from these.
    for name, value in dataclasses.asdict(veriplan.Settings()).items():
        yield f"setting {name} {_default(value)}"


def _default(value):
    """Word a default. The ways of saying "not given" count as one."""
    unset = value is None or value is False or value in ([], (), {}, "", argparse.SUPPRESS)
    return "is unset by default" if unset else f"defaults to {json.dumps(value, default=str)}"


def arguments(command, parser):
    positionals = [each for each in parser._actions if not each.option_strings]
    required = []
    for action in parser._actions:
        names = action.option_strings or [f"#{positionals.index(action) + 1}"]
        # Before Python 3.12, argparse calls a positional with `*` required.
        if action.required and action.nargs not in ("*", "?"):
            required.append(names[-1])
        counts = {None: ["one"], 0: ["none"], "?": ["none", "one"], "+": ["one", "many"]}
        counts["*"] = ["none", "one", "many"]
        for name in names:
            yield f"{command} {name} {_default(action.default)}"
            for count in counts.get(action.nargs, [action.nargs]):
                yield f"{command} {name} takes {count}"
            yield from (f"{command} {name} may be {each}" for each in action.choices or ())
    yield _requires(command, required)


def pytest_plugin():
    """What the plugin tells pytest of: its options, ini keys and markers."""
    options, facts = argparse.ArgumentParser(add_help=False), []

    def addini(name, _help, **details):
        kind, default = details.get("type") or "string", details.get("default")
        facts.extend((f"ini {name} is of type {kind}", f"ini {name} {_default(default)}"))

    def addinivalue_line(key, line):
        name, _, parameters = line.partition(":")[0].removesuffix(")").partition("(")
        facts.append(f"{key} {name}")
        facts.extend(f"{key} {name} takes {each}" for each in parameters.split(", ") if each)

    group = SimpleNamespace(addoption=options.add_argument)
    pytest_veriplan.pytest_addoption(SimpleNamespace(getgroup=lambda *_: group, addini=addini))
    config = SimpleNamespace(addinivalue_line=addinivalue_line, getoption=lambda *_: False)
    pytest_veriplan.pytest_configure(config)
    return [*arguments("pytest", options), *facts]


def schemas():
    for path in ROOT.glob("*/src/*/*.schema.json"):
        yield from constraints(path.name, json.loads(path.read_text("utf-8")))


def constraints(path, node):
    if isinstance(node, dict):
        yield path
        for key, value in node.items():
            if not (key in ("title", "description", "$comment") and isinstance(value, str)):
                yield from constraints(f"{path}/{key}", value)
    elif isinstance(node, list):
        for each in node:
            yield from constraints(path, each)
    else:
        yield f"{path} {json.dumps(node)}"


SURFACES = {"cli": cli, "pytest": pytest_plugin, "schemas": schemas}


def promised(surface):
    return (HERE / f"{surface}.txt").read_text("utf-8").splitlines()
