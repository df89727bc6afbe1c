"""What users install works outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from layout import MEMBERS, packages, with_siblings
from support import ROOT, spec_of, write_project

pytestmark = pytest.mark.slow

UV = (sys.executable, "-m", "uv", "--quiet")
IMPORT_ALL = """
import importlib, pkgutil, sys
for name in sys.argv[1:]:
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        try:
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            assert error.name == "z3", error  # It comes with an extra, and is imported on demand.
"""


def run(*command, cwd, code=0, stream="stdout"):
    own = ("PYTHON", "PYTEST_", "GIT_", "VIRTUAL_ENV")
    env = {key: value for key, value in os.environ.items() if not key.startswith(own)}
    env["PYTHONUTF8"] = "1"
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return getattr(done, stream)


def install(folder, *sources):
    """Install into a new environment, and return the folder of its programs."""
    run(*UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(*UV, "pip", "install", "--python", folder / "env", *sources, cwd=folder)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


def build(source, folder):
    """Build an sdist, and from that a wheel."""
    run(*UV, "build", "--no-build-isolation", "-p", sys.executable, "-o", folder, source, cwd=ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def commit_copy(folder):
    """Put the working tree in a repository of its own, and return its URL."""
    listed = run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).split("\0")
    for name in map(Path, listed):
        if (ROOT / name).is_file():
            (folder / name.parent).mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Copy")):
        run("git", *step, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        return install(folder, build(ROOT, folder / "dist"))
    return install(folder, commit_copy(folder / "repository"))


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    return {name: build(ROOT / name, tmp_path_factory.mktemp(name)) for name in MEMBERS}


def test_the_bundle_checks_the_examples(programs, tmp_path):
    for name, code, headline, tally in (
        ("sound", 0, "✓ VALID", "6 passed"),
        ("broken", 1, "✗ INVALID", "1 failed, 3 passed"),
    ):
        copy = shutil.copytree(ROOT / "examples" / name, tmp_path / name)
        assert headline in run(programs / "veriplan", "check", cwd=copy, code=code)
        assert tally in run(programs / "pytest", "--veriplan", cwd=copy, code=code)
    assert any(programs.parent.glob("**/site-packages/veriplan/report.schema.json"))


def test_the_bundle_checks_real_projects(programs, shared, tmp_path):
    projects = sorted(shared.glob("corpus/*/openspec"))
    assert projects
    for source in projects:
        copy = tmp_path / source.parent.name
        shutil.copytree(source, copy / "openspec", ignore=shutil.ignore_patterns("archive"))
        advice = run(programs / "veriplan", "check", cwd=copy, code=2)
        assert "--lax" in advice
        assert len(advice.splitlines()) <= 24
        (copy / "openspec/veriplan.yaml").write_text("profile: lax")
        # Two changes there have a requirement under a heading that OpenSpec does not see.
        whole = source.parent.name != "design-pipeline"
        check = (programs / "veriplan", "check", "--format", "json")
        data = json.loads(run(*check, cwd=copy, code=0 if whole else 2))
        found = [item for each in data.get("changes", [data]) for item in each["requirements"]]
        standing = run(*check, "openspec/specs", cwd=copy, code=0)
        found += json.loads(standing)["requirements"]
        owed = sum(any(claim["binding"] for claim in item["claims"]) for item in found)
        tests = run(programs / "pytest", "--veriplan", "-rs", cwd=copy, code=0 if whole else 1)
        drafts = len(re.findall(r"(?m)^SKIPPED .* this change is a draft", tests))
        assert f" {owed + drafts} skipped" in tests


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_works_with_only_what_it_declares(name, wheels, tmp_path):
    members = with_siblings(name)
    programs = install(tmp_path, *(wheels[each] for each in members))
    modules = [Path(each).name for each in packages(MEMBERS[name])]
    run(programs / "python", "-c", IMPORT_ALL, *modules, cwd=tmp_path)
    copy = shutil.copytree(ROOT / "examples/sound", tmp_path / "sound")
    if "veriplan-plans" not in members:
        said = run(programs / "veriplan", "check", cwd=copy, code=2, stream="stderr")
        assert "pip install veriplan-plans" in said
        members |= with_siblings("veriplan-plans")
        run(*UV, "pip", "install", "--python", "env", *map(wheels.get, members), cwd=tmp_path)
    decides = members & {"veriplan-bfs", "veriplan-bdd"} or (
        name == "veriplan-spin" and shutil.which("spin")
    )
    output = run(programs / "veriplan", "check", cwd=copy, code=0 if decides else 2)
    assert ("✓ VALID" if decides else "UNDECIDED") in output


def test_the_example_plugins_work_beside_the_bundle(tmp_path):
    examples = [ROOT, *sorted(ROOT.glob("examples/plugins/veriplan-*"))]
    programs = install(
        tmp_path, *(build(each, tmp_path / f"dist-{each.name}") for each in examples)
    )
    root, veriplan = tmp_path / "project", programs / "veriplan"
    tasks = "- [ ] 1.1 Build\n- [ ] 1.2 Deploy\n"
    write_project(root, tasks, spec_of("T1.1 SHALL complete BEFORE T1.2."))
    config = root / "openspec/veriplan.yaml"

    listed = run(veriplan, "plugins", cwd=root)
    assert "veriplan-rollback 0.1.0" in listed
    assert "Checker exhaustive: ready" in listed
    assert "T1.2 is risky" in run(veriplan, "check", cwd=root)
    compared = run(veriplan, "check", "--compare", cwd=root)
    assert "exhaustive" in compared
    assert "Agreement: 1/1" in compared

    config.write_text("severity: {no-rollback: blocker}")
    assert "T1.2 is risky" in run(programs / "pytest", "--veriplan", cwd=root, code=1)
    config.write_text("severity: {no-rollback: blocker}\ndisable: [rollback, bfs, spin]")
    assert "2 passed" in run(programs / "pytest", "--veriplan", cwd=root)
    write_project(
        root, tasks + "- [ ] 1.3 Undo (on-failure: 1.2)\n", spec_of("T1.1 SHALL ALWAYS run.")
    )
    config.unlink()
    assert "is risky" not in run(veriplan, "check", cwd=root)
