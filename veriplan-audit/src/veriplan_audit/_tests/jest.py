"""Getting a JUnit file from Jest, which by itself writes only JSON."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from veriplan import printable
from veriplan_audit._shell import npm
from veriplan_audit._tests.files import Files
from veriplan_trace.runners import npm_start
from veriplan_trace.settings import Runner

RESULTS = ".veriplan/jest.json"


def plain_jest(files: Files) -> Runner | None:
    manifest = npm.manifest(files, "")
    with suppress(TypeError, AttributeError):
        if "jest" in {*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())}:
            return Runner(f"{npm_start(manifest, 'jest')} --ci --json --outputFile={RESULTS}", ())
    return None


def write_junit(results: Path, junit: Path, root: Path) -> None:
    """Name the cases as Vitest does. Where Jest left no whole results, write nothing."""
    with suppress(OSError, ValueError, LookupError):
        top = Element("testsuites")
        for file in json.loads(results.read_bytes())["testResults"]:
            name = Path(os.path.relpath(file["name"], root.resolve())).as_posix()
            suite = SubElement(top, "testsuite", name=name)
            for each in file["assertionResults"]:
                title = " > ".join((*each["ancestorTitles"], each["title"]))
                case = SubElement(suite, "testcase", classname=name, name=printable(title))
                if each["status"] == "failed":
                    _fail(case, "".join(each["failureMessages"]))
                elif each["status"] != "passed":
                    SubElement(case, "skipped", type=each["status"])
                elif each.get("invocations", 1) > 1:
                    SubElement(case, "flakyFailure")
            if file["status"] == "failed" and suite.find("testcase/failure") is None:
                _fail(SubElement(suite, "testcase", classname=name, name=name), file["message"])
        junit.write_bytes(tostring(top, encoding="utf-8"))


def _fail(case: Element, message: str) -> None:
    plain = " ".join(re.sub(r"\x1b\[[0-9;]*m", "", message).split())
    SubElement(case, "failure", message=printable(plain))
