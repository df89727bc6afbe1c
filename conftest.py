"""Fixtures for every member's tests. Plan text goes in by the public door."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import hypothesis
import pytest

import veriplan
from support import ROOT, SHARED, spec_of, write_project
from veriplan.cli import main

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch, tmp_path_factory):
    # The developer's own OpenSpec schemas and stores must not show.
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))
    for name in list(os.environ):
        ours = name.startswith("VERIPLAN_") and not name.startswith("VERIPLAN_TEST_")
        if ours or name.startswith("PRE_COMMIT") or name == "NO_COLOR":
            monkeypatch.delenv(name)


@pytest.fixture
def shared():
    """The folder of shared cases and real projects beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("../shared is not beside this checkout")
    return SHARED


@pytest.fixture
def project(tmp_path):
    """Write a change into a project, and return the project's folder."""

    def write(tasks, *rules, spec=None, name="demo"):
        write_project(tmp_path, tasks, spec_of(*rules) if spec is None else spec, name)
        return tmp_path

    return write


@pytest.fixture
def check(project):
    """Check a plan with one requirement for each rule, and return the change's report."""

    def run(tasks, *rules, spec=None, profile="lax", **settings):
        root = project(tasks, *rules, spec=spec)
        return veriplan.check(root, profile=profile, **settings).changes[0]

    return run


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run the command in this process, from the folder that `project` writes to."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VERIPLAN_DEBUG", "1")

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def node_modules():
    """The packages of tests/node/package.json."""
    folder = ROOT / "tests" / "node" / "node_modules"
    if not (folder.is_dir() and shutil.which("node")):
        pytest.skip("needs Node.js, and `npm install --prefix tests/node`")
    return folder


@pytest.fixture
def openspec(node_modules, tmp_path):
    """Run the real OpenSpec, offline and with no settings of the developer's."""
    quiet = {"OPENSPEC_TELEMETRY": "0", "DO_NOT_TRACK": "1", "CI": "1"}
    author = {
        f"GIT_{who}_{what}": "a@example.com"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    }

    def run(*arguments, cwd):
        command = ["node", node_modules / "@fission-ai/openspec/bin/openspec.js", *arguments]
        env = {**os.environ, **quiet, **author, "XDG_CONFIG_HOME": str(tmp_path / "config")}
        return subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, text=True, check=False
        )

    return run
