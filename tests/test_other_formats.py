"""Every way in works on Spec Kit's and Kiro's examples."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support import ROOT


class Example(NamedTuple):
    spec: Path
    requirement: str
    citation: str
    sentence: str
    broken: str
    """A claim to put in the place of `sentence`, which the tasks do not meet."""
    ready: list[str]


EXAMPLES = {
    "speckit": Example(
        Path("specs/001-albums/spec.md"),
        "001-albums::FR-001",
        "001-albums FR-001",
        "System MUST refuse an album with no name",
        "T004 MUST complete BEFORE T002 starts",
        ["002", "003"],
    ),
    "kiro": Example(
        Path(".kiro/specs/albums/requirements.md"),
        "albums::1.1",
        "Feature: albums, Validates: Requirements 1.1",
        "IF an album has no name, THEN THE App SHALL refuse it",
        "T2 SHALL complete BEFORE T1.1 starts",
        ["1.1", "3.1"],
    ),
}


@pytest.fixture(params=EXAMPLES)
def example(request, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    yield EXAMPLES[request.param]
    assert not (tmp_path / "openspec").exists()


def broken(example):
    return example.spec.read_text("utf-8").replace(example.sentence, example.broken)


def write_test(comment, expected="[2, 1]"):
    source = f"# {comment}\ndef test_newest():\n    assert sorted([1, 2])[::-1] == {expected}\n"
    Path("test_list.py").write_text(source)


def verdict(ran, requirement):
    return next(it["verdict"] for it in ran.json["requirements"] if it["id"] == requirement)


@pytest.mark.parametrize(("inside", "expected"), [("", "holds"), ("<failure/>", "violated")])
def test_coverage_reads_a_cited_tests_result(example, cli, inside, expected):
    write_test(example.citation)
    case = f'<testcase classname="test_list" name="test_newest">{inside}</testcase>'
    Path("junit.xml").write_text(f"<testsuite>{case}</testsuite>")
    ran = cli("coverage", "--junit", "junit.xml", "--format", "json")
    assert verdict(ran, example.requirement) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("value", "expected"), [("[2, 1]", "holds"), ("[]", "violated")])
def test_pytest(example, cli, value, expected):
    write_test(example.citation, value)
    command = [sys.executable, "-m", "pytest", "--veriplan"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == (expected != "holds"), done.stdout
    assert verdict(cli("coverage", "--format", "json"), example.requirement) == expected


def test_link_suggests_a_bare_citation_and_records_it(example, cli):
    write_test(example.citation.split(maxsplit=1)[1].removeprefix("albums, "))
    offered = cli("link", "--suggest", example.requirement, "--format", "json").json
    (best,) = offered["suggestions"][0]["tests"]
    assert "cites" in str(best["why"])
    assert cli("link", example.requirement, best["test"]).code == 0
    assert example.requirement in Path("veriplan-links.yaml").read_text("utf-8")
    assert f'"{example.requirement}"' not in cli("link", "--suggest", "--format", "json").out


def test_next_and_visualize(example, cli):
    assert [it["id"] for it in cli("next", "--format", "json").json["ready"]] == example.ready
    drawn = cli("visualize").out
    assert all(f"T{each} " in drawn for each in example.ready)


@pytest.mark.parametrize("kind", ["text", "json", "html", "sarif", "github", "markdown"])
def test_each_report_places_a_violation(example, cli, kind):
    example.spec.write_text(broken(example), "utf-8")
    ran = cli("check", "--format", kind)
    assert (ran.code, example.spec.name in ran.out) == (1, True)
    if kind == "sarif":
        assert example.spec.as_posix() in json.dumps(ran.json["runs"][0]["results"])


@pytest.mark.parametrize("flags", [(), ("--agent",)])
def test_init_leaves_the_plans_in_view(example, cli, flags):
    assert cli("init", *flags).code == 0
    assert verdict(cli("check", "--format", "json"), example.requirement) == "needs-test"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_commit_hook_reads_what_is_staged(example, cli):
    sound = example.spec.read_text("utf-8")
    subprocess.run(["git", "init", "-q"], check=True)
    for staged, on_disk, code in ((sound, broken(example), 0), (broken(example), sound, 1)):
        example.spec.write_text(staged, "utf-8")
        subprocess.run(["git", "add", "-A"], check=True)
        example.spec.write_text(on_disk, "utf-8")
        ran = cli("check", "--pre-commit")
        assert (ran.code, "albums" in ran.out) == (code, True)


@pytest.mark.slow
@pytest.mark.asyncio
async def test_the_language_server_reads_what_is_unsaved(example):
    from lsprotocol import types  # noqa: PLC0415
    from pytest_lsp import ClientServerConfig  # noqa: PLC0415

    uri, text = example.spec.resolve().as_uri(), broken(example)
    client = await ClientServerConfig([sys.executable, "-m", "veriplan", "lsp"]).start()
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    item = types.TextDocumentItem(uri, "markdown", 1, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    while uri not in client.diagnostics:
        await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    await client.shutdown_session()
    await client.stop()
    errors = [each.range.start.line for each in client.diagnostics[uri] if each.severity == 1]
    assert errors == [text[: text.index(example.broken)].count("\n")]
