"""A plugin adds a plan format, and every way in sees it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import veriplan
from support import ROOT, spec_of, write_project

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/plugins/veriplan-steps"
STEPS = "step 1 Back up\nstep 2 Migrate\n"
SOUND = STEPS + "rule Order: T1 SHALL complete BEFORE T2 starts.\n"
BROKEN = STEPS + "rule Order: T2 SHALL complete BEFORE T1 starts.\n"
BOTH = pytest.mark.parametrize(("text", "code"), [(SOUND, 0), (BROKEN, 1)], ids=["sound", "broken"])


@pytest.fixture
def plan(tmp_path, tmp_path_factory, monkeypatch):
    """Install the example for child processes, and give the path of a plan."""
    site = tmp_path_factory.mktemp("site")
    (info := site / "veriplan_steps-0.1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: veriplan-steps\nVersion: 0.1.0\n")
    (info / "entry_points.txt").write_text("[veriplan]\nsteps = veriplan_steps\n")
    shutil.copy(EXAMPLE / "veriplan_steps.py", site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plans").mkdir()
    return tmp_path / "plans/move.steps"


def run(*arguments):
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, capture_output=True, check=False)
    return done.returncode, (done.stdout + done.stderr).decode()


def test_the_example_is_short():
    assert len((EXAMPLE / "veriplan_steps.py").read_text("utf-8").splitlines()) < 100


@BOTH
def test_check(plan, text, code):
    plan.write_text(text)
    for target in ([], ["move"], ["plans"]):
        found, out = run("veriplan", "check", *target)
        assert (found, "move::Order" in out) == (code, True), out


@BOTH
def test_pytest(plan, text, code):
    plan.write_text(text)
    found, out = run("pytest", "--veriplan", "-v", "plans/move.steps")
    assert (found, "move.steps::Order" in out) == (code, True), out


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@BOTH
def test_the_commit_hook_reads_what_is_staged(plan, text, code):
    plan.write_text(text)
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-A"], check=True)
    plan.write_text(SOUND if code else BROKEN)
    found, out = run("veriplan", "check", "--pre-commit")
    assert (found, "Plan: move" in out) == (code, True), out


@pytest.mark.asyncio
@BOTH
async def test_the_language_server_reads_what_is_unsaved(plan, text, code):
    from lsprotocol import types  # noqa: PLC0415
    from pytest_lsp import ClientServerConfig  # noqa: PLC0415

    plan.write_text(SOUND if code else BROKEN)
    client = await ClientServerConfig([sys.executable, "-m", "veriplan", "lsp"]).start()
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    item = types.TextDocumentItem(plan.as_uri(), "text", 1, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    await client.shutdown_session()
    await client.stop()
    errors = [each for each in client.diagnostics[plan.as_uri()] if each.severity == 1]
    assert [each.range.start.line for each in errors] == [2] * code


def test_settings_at_the_root_beat_the_formats_profile(plan):
    plan.write_text(STEPS + "rule Fast: It SHALL be fast.\n")
    assert run("veriplan", "check")[0] == 0
    Path("veriplan.yaml").write_text("profile: strict")
    assert run("veriplan", "check")[0] == 2


def test_an_openspec_project_checks_other_formats_only_if_asked(plan, tmp_path):
    plan.write_text(BROKEN)
    write_project(tmp_path, "## 1. Go\n- [ ] 1.1 A\n", spec_of("T1.1 SHALL ALWAYS run."))
    assert run("veriplan", "check", "--lax")[0] == 0
    assert run("veriplan", "check", "plans/move.steps")[0] == 1
    Path("openspec/veriplan.yaml").write_text("layouts: [steps]")
    assert run("veriplan", "check", "--lax")[0] == 1
    Path("openspec/veriplan.yaml").write_text("layouts: [stairs]")
    assert "there is no layout 'stairs'" in run("veriplan", "check")[1]


def test_output_stays_off_the_plan(plan):
    plan.write_text(SOUND)
    assert "is part of the plan" in run("veriplan", "check", "-o", "plans/move.steps")[1]
    assert plan.read_text() == SOUND


def test_with_no_format_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("veriplan.layout.layouts", tuple)
    with pytest.raises(veriplan.InputError, match="pip install veriplan-plans"):
        veriplan.check(tmp_path)
