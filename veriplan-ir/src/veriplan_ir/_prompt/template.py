"""Filling a template in jinja2's sandbox, so that a plan's text stays text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from traceback import walk_tb

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from veriplan import MAX_FILE_BYTES, Document, InputError, Location, printable, text_of

_BUILT_IN = "brief.md.j2"
_COMPARE = "Compare it with `veriplan prompt --show-template`."


def built_in() -> Document:
    return Document(_BUILT_IN, (files(__package__) / _BUILT_IN).read_text(encoding="utf-8"))


def read(path: Path) -> Document:
    """Read a template as UTF-8, or as UTF-16 with a mark, which PowerShell's `>` writes."""
    shown = path.as_posix()
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        message = f"cannot read this template: {error.strerror}"
        raise InputError(message, "Check the path.", Location(shown)) from error
    return Document(shown, text_of(data, shown))


def _ticks(text: str, least: int) -> str:
    """Make a run of backticks that is longer than any in the text."""
    return "`" * max(least, max(map(len, re.findall("`+", text)), default=0) + 1)


def code(value: object) -> str:
    """Put text on one line, in a code span that it cannot close."""
    text = printable(str(value).replace("\n", " "))
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"{ticks}{text}{ticks}"


def fence(value: object, language: str = "text") -> str:
    """Put text in a fence that it cannot close, indented so that no line looks like a heading."""
    text = str(value)
    ticks = _ticks(text, 3)
    lines = (f"    {line}".rstrip() for line in text.split("\n"))
    return "\n".join((ticks + language, *lines, ticks))


def _harmless(text: str) -> str:
    """Escape every control character but line ends and tabs."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def render(template: Document, variables: Mapping[str, object]) -> str:
    """Fill a template. Whatever goes wrong in it is an `InputError` with its line."""
    sandbox = ImmutableSandboxedEnvironment(
        loader=DictLoader({}),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    sandbox.filters.update(code=code, fence=fence)
    try:
        text = sandbox.from_string(template.text).render(variables)
    except TemplateSyntaxError as error:
        place = Location(template.path, error.lineno)
        raise InputError(f"bad template: {error.message}", _COMPARE, place) from error
    except Exception as error:  # A template's expressions can raise anything.
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        place = Location(template.path, lines[-1] if lines else 1)
        raise InputError(*_explain(error, variables), place) from error
    if not text.strip():
        raise InputError("the template gives an empty brief", _COMPARE, Location(template.path))
    return _harmless(text)


def _explain(error: Exception, variables: Mapping[str, object]) -> tuple[str, str]:
    if isinstance(error, SecurityError):
        return f"the sandbox refuses this: {error}", "A template may only read its variables."
    if isinstance(error, TemplateNotFound):
        return f"a template cannot load another file: {error}", "Put it all in one file."
    cause = str(error) or type(error).__name__
    return f"the template failed: {cause}", f"The variables are {', '.join(variables)}. {_COMPARE}"
