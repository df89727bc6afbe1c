"""The public surface as facts, one a line. An addition adds facts, and a break loses one."""

import argparse
import dataclasses
import importlib
import inspect
import json
import pkgutil
import typing
from pathlib import Path
from types import SimpleNamespace

import pytest_veriplan
import veriplan
from veriplan._cli.main import _parser

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/src/*/__init__.py"))

_REQUIRES = " requires:"
_PROTOCOLS = {"__bool__", "__call__", "__contains__", "__getitem__", "__iter__", "__len__"}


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


def api():
    for module in (each for package in PACKAGES for each in _public_modules(package)):
        yield module.__name__
        for name in _exports(module):
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))


def _public_modules(name):
    yield (module := importlib.import_module(name))
    for each in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not each.name.startswith("_"):
            yield from _public_modules(f"{name}.{each.name}")


def _exports(module):
    """A module's `__all__`, or else what it defines. A plugin's own hooks are not for callers."""
    if hasattr(module, "__all__"):
        return module.__all__
    return [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
        and not name.startswith(("_", "pytest_"))
        and not hasattr(value, "veriplan_impl")
    ]


def describe(name, value):
    yield name
    if typing.get_origin(value) is typing.Literal:
        yield from (f"{name} may be {each}" for each in typing.get_args(value))
    elif typing.get_origin(value):
        return
    elif inspect.isclass(value):
        yield from _class(name, value)
    elif hasattr(value, "veriplan_spec"):  # A plugin takes only the arguments that it wants.
        yield from (f"{name} offers {each}" for each in inspect.signature(value).parameters)
        yield f"{name} uses {'one answer' if value.veriplan_spec['firstresult'] else 'all answers'}"
    elif inspect.isfunction(inspect.unwrap(value)):
        yield from _signature(name, value)


def _class(name, cls):
    ours = [each for each in cls.__mro__ if each.__module__.partition(".")[0] in PACKAGES]
    members = {key: value for each in reversed(ours) for key, value in vars(each).items()}
    fields = [*getattr(cls, "_fields", ())]
    if dataclasses.is_dataclass(cls):
        fields = [each.name for each in dataclasses.fields(cls)]
    if fields or ("__init__" in members and typing.Protocol not in cls.__bases__):
        yield from _signature(name, cls)
    annotated = [key for each in ours for key in inspect.get_annotations(each)]
    for key in {*members, *fields, *annotated}:
        if key in _PROTOCOLS or not key.startswith("_"):
            yield f"{name}.{key}"
            member = members.get(key)
            if key not in fields and inspect.isfunction(getattr(member, "__func__", member)):
                skip = not isinstance(member, staticmethod)
                yield from _signature(f"{name}.{key}", getattr(member, "__func__", member), skip)


def _signature(name, function, skip=0):
    required = []
    for at, each in enumerate([*inspect.signature(function).parameters.values()][skip:]):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name} takes {'*' if each.kind is each.VAR_POSITIONAL else '**'}"
        elif not each.name.startswith("_"):
            if each.kind is not each.KEYWORD_ONLY:
                yield f"{name} takes {each.name} at {at}"
            if each.kind is not each.POSITIONAL_ONLY:
                yield f"{name} takes {each.name}="
            if each.default is each.empty:
                required.append(each.name)
    yield _requires(name, required)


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
    config = SimpleNamespace(addinivalue_line=addinivalue_line, getoption=lambda _: False)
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


def promised(surface):
    return (HERE / f"{surface}.txt").read_text("utf-8").splitlines()
