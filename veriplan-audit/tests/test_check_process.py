"""A check runs without the key, within its time, and with its output capped."""

import os
import select
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from veriplan_audit._contract import Check
from veriplan_audit._process import KEPT_BYTES, run_check
from veriplan_audit._workspace import Watch

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the checks are POSIX commands")

LINGERS = "exec 3>alive; sleep 30 & echo up >&3;"


@pytest.fixture
def all_ended(tmp_path):
    """A pipe that `LINGERS` holds open. It ends only once every process that has it is gone."""
    os.mkfifo(tmp_path / "alive")
    pipe = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)

    def read():
        return os.read(pipe, 9) if select.select([pipe], [], [], 10)[0] else None

    yield lambda: (read(), read()) == (b"up\n", b"")
    os.close(pipe)


def test_a_check_does_not_inherit_the_key(tmp_path, monkeypatch):
    for name in ("VERIPLAN_AUDIT_KEY", "VERIPLAN_AUDIT_KEY_FILE", "KEPT"):
        monkeypatch.setenv(name, "value")
    command = 'echo "$VERIPLAN_AUDIT_KEY|$VERIPLAN_AUDIT_KEY_FILE|$KEPT"'
    assert run_check(Check(command), tmp_path).output == "||value\n"


def test_a_timeout_kills_the_process_group(tmp_path, all_ended):
    result = run_check(Check(f"{LINGERS} wait", seconds=0.5), tmp_path)
    assert (result.exit_code, result.problem) == (None, "passed its time limit of 0.5 s")
    assert all_ended()


def test_a_check_that_ends_leaves_nothing_running(tmp_path, all_ended):
    assert run_check(Check(LINGERS), tmp_path).passed
    assert all_ended()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["TERM", "HUP"])
def test_stopping_veriplan_stops_the_check(project, all_ended, name):
    root = project(f"- [ ] 1.1 Work\n  - verify: `{LINGERS} sleep 0.3; kill -{name} $PPID; wait`\n")
    command = [sys.executable, "-m", "veriplan", "run", "1.1"]
    as_usual = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # `nohup` ignores it.
    assert subprocess.call(command, cwd=root, preexec_fn=as_usual) > 128
    assert all_ended()


@pytest.mark.parametrize(("wanted", "passed"), [("first", True), ("absent", False)])
def test_output_is_capped_but_all_searched(tmp_path, wanted, passed):
    command = "echo first; head -c 5000000 /dev/zero; echo last >&2"
    result = run_check(Check(command, output=wanted), tmp_path)
    assert (len(result.output), result.output[-5:], result.passed) == (KEPT_BYTES, "last\n", passed)


@pytest.mark.parametrize("age", [0, 60])
def test_an_edit_shows_though_it_keeps_size_and_time(tmp_path, monkeypatch, age):
    monkeypatch.setattr("time.time_ns", lambda now=time.time_ns: now() + age * 10**9)
    (tmp_path / "a").write_text("1\n")
    watch = Watch(tmp_path, ["a", "b"])
    assert watch.changed() == []
    assert run_check(Check("cp -p a b; sleep 0.02; echo 2 > a; touch -r b a"), tmp_path).passed
    assert watch.changed() == ["a", "b"]
