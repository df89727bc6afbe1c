"""Every finding is described, docs/findings.md is up to date, and its examples are true."""

import ast
import runpy

import pytest

import veriplan
from support import ROOT, codes, spec_of

RULES = veriplan.Plugins().rules()


def test_the_page_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs/generate_findings.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run `python docs/generate_findings.py`"


def code_expressions(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                if name in ("Finding", "Rule", "_warn"):
                    yield from node.args[:1]
                    yield from (each.value for each in node.keywords if each.arg == "code")
            case ast.Assign(targets=[ast.Name(id="code")]):
                yield node.value


def test_every_code_in_the_source_is_described():
    texts = (path.read_text(encoding="utf-8") for path in ROOT.glob("*/src/**/*.py"))
    emitted = {
        node.value
        for text in texts
        if "Finding(" in text or "Rule(" in text
        for expression in code_expressions(ast.parse(text))
        for node in ast.walk(expression)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    assert emitted >= {"cycle", "ambiguous-task", "missing-shall", "prose-setting"}
    assert emitted - RULES.keys() == set()


@pytest.mark.parametrize("code", [code for code in RULES if RULES[code].place != "other"])
def test_the_bad_example_gets_the_finding_and_the_good_one_does_not(project, code):
    rule = RULES[code]

    def report(example):
        tasks = example if rule.place == "tasks" else rule.tasks or "- [ ] 1.1 Build"
        specs = {"spec": example, "requirement": spec_of(example)}
        root = project(tasks, spec=specs.get(rule.place, spec_of("T1.1 SHALL ALWAYS run.")))
        if rule.place == "settings":
            (root / "openspec/veriplan.yaml").write_text(example)
        return veriplan.check(root)

    assert code in codes(report(rule.bad), rule.severity)
    good = report(rule.good)
    assert code not in codes(good)
    assert good.valid is not False
