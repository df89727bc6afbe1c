"""The examples, and what the README says of them."""

import re
import shlex
import shutil
import subprocess
import sys
from difflib import ndiff

import pytest

from support import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
RUNBOOK = (ROOT / "docs/runbook.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _examples(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")


def test_the_sound_plan_is_valid_without_a_remark(cli):
    ran = cli("check", "examples/sound", "--strict", "--format", "json")
    assert (ran.code, ran.json["valid"], ran.json["findings"]) == (0, True, [])


@pytest.mark.parametrize("ending", ["; after: 2.1)", ") (after: 2.1)"])
def test_the_broken_plans_fix_mends_it(cli, tmp_path, ending):
    ran = cli("check", "examples/broken", "--format", "json")
    assert (ran.code, ran.json["findings"]) == (1, [])
    (fix,) = (c["fix"] for item in ran.json["requirements"] for c in item["claims"] if c["fix"])
    assert "after: 2.1" in fix["text"]
    tasks = tmp_path / "examples/broken" / fix["file"]
    lines = tasks.read_text().splitlines()
    lines[fix["line"] - 1] = lines[fix["line"] - 1].replace(")", ending)
    tasks.write_text("\n".join(lines))
    assert cli("check", "examples/broken").code == 0


@pytest.mark.parametrize(
    ("folder", "command"), [("examples/shop", "status"), (".", "check examples/broken")]
)
def test_the_readme_shows_real_output(cli, monkeypatch, folder, command):
    monkeypatch.chdir(folder)
    shown = re.search(rf"\$ veriplan {command}\n(.*?)```", README, re.DOTALL)[1]
    assert cli(*command.split()).out.startswith(shown)


@pytest.mark.slow
def test_the_readmes_gate_passes_and_then_catches_an_untested_requirement(tmp_path):
    def run(line, folder):
        words = shlex.split(line, comments=True)
        command = words if words[0] == "git" else [sys.executable, "-m", *words]
        return subprocess.run(
            command, cwd=folder, input="", capture_output=True, encoding="utf-8", check=False
        )

    shop, clone = tmp_path / "examples/shop", tmp_path / "clone"
    set_up = re.search(r"```sh\n(veriplan init --adopt.*?)```", README, re.DOTALL)[1]
    # The review asks on a terminal, so one of its answers is given as arguments.
    answer = "veriplan link cart::Total test_the_total_sums_price_times_quantity"
    commit = "git -c user.name=A -c user.email=a@example.com commit -m Adopt"
    lines = set_up.replace("veriplan link", answer).splitlines()
    for line in ("git init", *lines, "git add -A", commit, "git clone . ../../clone"):
        assert run(line, shop).returncode == 0, line

    gate = re.findall(r"^- run: ((?:pytest|veriplan) .*)", README, re.MULTILINE)
    assert [run(line, clone).returncode for line in gate] == [0, 0, 0]
    with (clone / "openspec/specs/cart/spec.md").open("a", encoding="utf-8") as spec:
        spec.write("\n### Requirement: Removal\nThe cart SHALL let a product be taken out.\n")
    ran = [run(line, clone) for line in gate]
    assert [each.returncode for each in ran] == [0, 0, 1]
    assert "cart::Removal" in ran[-1].stdout


def test_ci_runs_the_readmes_test_command():
    (command,) = (line for line in README.splitlines() if line.endswith(".venv/bin/tox"))
    assert command in (ROOT / ".ci/run").read_text().replace("exec ", "")


def test_the_cutover_is_valid_without_a_remark(cli):
    ran = cli("check", "examples/cutover", "--strict", "--format", "json")
    assert (ran.code, ran.json["valid"], ran.json["findings"]) == (0, True, [])


def test_the_runbook_page_shows_real_output(cli):
    """The page shows some lines of each output, in their order."""
    shown = re.findall(r"```console\n\$ veriplan (.*)\n((?:.*\n)*?)```", RUNBOOK)
    assert len(shown) == RUNBOOK.count("$ veriplan")
    for command, excerpt in shown:
        ran = cli(*command.split())
        assert ran.code == (command == "check examples/cutover-broken"), command
        lines = (line.split() for line in ran.out.splitlines())
        for line in filter(str.strip, excerpt.splitlines()):
            assert line.split() in lines, line


def test_the_runbook_pages_patch_mends_the_broken_cutover(tmp_path):
    sound, broken = (
        (tmp_path / "examples" / name / "openspec/changes/move-orders/tasks.md").read_text()
        for name in ("cutover", "cutover-broken")
    )
    changed = ndiff(broken.splitlines(), sound.splitlines())
    patch = "".join(f"{line[0]}{line[2:]}\n" for line in changed if line[0] in "+-")
    assert f"```diff\n{patch}```" in RUNBOOK


@pytest.mark.parametrize("name", ["speckit", "kiro"])
def test_the_page_on_other_formats_shows_real_output(cli, name):
    page = (ROOT / "docs/spec-kit-and-kiro.md").read_text(encoding="utf-8")
    shown = re.search(rf"\$ veriplan check examples/{name}\n\.\.\.\n([^$]*?)(?:\$|```)", page)[1]
    ran = cli("check", f"examples/{name}")
    assert (ran.code, shown in ran.out) == (0, True)
