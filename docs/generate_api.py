"""Write api.md from the source's signatures and docstrings: `python docs/generate_api.py`.

A name on that page is a promise, so the names are listed here and not gathered.
"""

from importlib import import_module
from pathlib import Path

import griffe

PAGE = Path(__file__).with_name("api.md")
OPENING = """\
<!-- Written by docs/generate_api.py from the source. Edit that, and run it. -->

# Python API

These are the values that [hooks](plugins.md#hooks) take and give, and the calls that run a check. \
Import each from `veriplan` unless its heading names another module. The values are frozen \
dataclasses: give the first few fields in the order shown, and the rest by keyword."""

SECTIONS = {
    "Run a check": {
        "check": "",
        "testing.verifier_of": "",
        "Settings": "profile checker sections",
        "Report": "changes requirements findings valid exit_code",
        "ChangeReport": "plan requirements findings valid exit_code",
        "RequirementResult": "id title verdict claims findings tests",
        "ClaimResult": "claim verdict evidence reason checker trace fix",
    },
    "Read or build a plan": {
        "Change": "name folder documents",
        "Document": "path text",
        "Location": "file line",
        "Plan": "of change phases tasks requirements findings",
        "Phase": "id title location tasks concurrent",
        "Task": "id text location checked parallel notes subtasks label",
        "Note": "key value location targets items",
        "Requirement": "id title capability location statements",
        "Statement": "text location",
    },
    "Report something": {
        "Finding": "code severity message location fix evidence requirement unread",
        "Rule": "code reason bad good place severity finding",
        "Link": "test requirement outcome within",
        "Outcome": "verdict reason steps doubt",
    },
}


def sentence(item):
    return " ".join(item.docstring.value.split()) if item.docstring else ""


def declaration(item):
    if item.is_function:
        return item.signature().replace("(cls, ", "(").replace("(self, ", "(")
    return f"{item.name}: {item.annotation}"


def entry(package, name, members):
    module, _, last = f"veriplan.{name}".rpartition(".")
    defined_in = getattr(import_module(module), last).__module__
    item = package[f"{defined_in}.{last}".removeprefix("veriplan.")]
    yield f"### {'veriplan.' if '.' in name else ''}{name}"
    if item.is_function:
        yield f"```text\n{declaration(item)}\n```"
    if item.docstring:
        yield item.docstring.value
    if members:
        chosen = (item[member] for member in members.split())
        yield "\n".join(f"- `{declaration(each)}` {sentence(each)}".rstrip() for each in chosen)


def page():
    package = griffe.load("veriplan")
    parts = [OPENING]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}")
        parts += (part for name in names for part in entry(package, name, names[name]))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
