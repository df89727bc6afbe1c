"""The log shows tampering, and survives kills and parallel writers."""

import itertools
import os
import random
import signal
import subprocess
import time

import pytest

from veriplan import InputError, Target
from veriplan_audit._log import HEAD_FILE, LOG_FILE, PARTS_FOLDER, Log, audit_key

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def target(tmp_path):
    (tmp_path / "demo").mkdir()
    return Target(tmp_path, tmp_path / "demo")


def filled(target, key=None):
    log = Log(target, key)
    for name in ("1.1", "1.2", "1.3"):
        log.append("start", task=name)
    assert log.read().problem is None
    return log


@pytest.mark.parametrize("key", [None, b"secret"])
@pytest.mark.parametrize(
    ("harm", "problem"),
    [
        (lambda a, b, c: a + b.replace(b'"1.2"', b'"1.9"') + c, "line 2 .* edited"),
        (lambda a, b, c: b + a + c, "line 1 .* out of order"),
        (lambda a, b, c: a + c, "line 2 .* out of order"),
        (lambda a, b, c: a + b + c + c, "line 4 .* out of order"),
        (lambda a, b, c: a + b, "was cut"),
        (lambda a, b, c: a + b + c[:40], "line 3 .* edited"),
        (lambda a, b, c: a + b + c + b"junk\n", "line 4 .* edited"),
        (lambda a, b, c: b"", "was cut"),
    ],
)
def test_tampering_is_caught_and_never_written_over(target, key, harm, problem):
    log = filled(target, key)
    harmed = harm(*log.path.read_bytes().splitlines(keepends=True))
    log.path.write_bytes(harmed)
    assert not log.read().torn
    with pytest.raises(InputError, match=problem):
        log.append("start", task="1.4")
    assert log.path.read_bytes() == harmed


@pytest.mark.parametrize("name", [LOG_FILE, HEAD_FILE])
def test_a_deleted_file_is_caught(target, name):
    log = filled(target)
    (target.folder / name).unlink()
    assert "deleted" in log.read().problem


@pytest.mark.parametrize(
    ("written", "read", "problem"),
    [(b"a", b"b", "key is wrong"), (b"a", None, "no key is set"), (None, b"a", "not signed")],
)
def test_the_key_must_match(target, written, read, problem):
    filled(target, written)
    assert problem in Log(target, read).read().problem


def test_a_key_file_must_be_outside_the_project(target, monkeypatch):
    (target.root / "key").write_text("secret\n")
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY_FILE", str(target.root / "key"))
    assert audit_key(target.folder) == b"secret"
    with pytest.raises(InputError, match="inside the project"):
        audit_key(target.root)


@pytest.mark.parametrize(("missing", "kept"), [(0, 4), (1, 4), (2, 3), (100, 3)])
def test_a_torn_line_is_no_tampering(target, missing, kept):
    log = filled(target, b"secret")
    head = (target.folder / HEAD_FILE).read_bytes()
    log.append("start", task="1.4")
    (target.folder / HEAD_FILE).write_bytes(head)
    os.truncate(log.path, log.path.stat().st_size - missing)
    reading = log.read()
    assert (reading.problem, reading.torn, len(reading.records)) == (None, kept == 3, kept)
    log.append("start", task="1.5")
    reading = log.read()
    assert (reading.problem, reading.torn, len(reading.records)) == (None, False, kept + 1)


def git(target, *commands):
    who = "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=0"
    script = " && ".join(f"git {who} {each}" for each in commands)
    subprocess.run(script, shell=True, cwd=target.root, check=True, capture_output=True)


@pytest.fixture
def merged(target):
    """A log to which two branches added, the one with the later clock first."""
    log, commit = Log(target, b"secret"), ("add -A", "commit -m work")
    git(target, "init -b main")
    log.append("seal", task="first", time=50)
    git(target, *commit, "checkout -b other")
    for name, when in (("b1", 20), ("b2", 40)):
        log.append("start", task=name, time=when)
    git(target, *commit, "checkout main")
    for name, when in (("a1", 10), ("a2", 30)):
        log.append("start", task=name, time=when)
    git(target, *commit, "merge other -m both")
    log.append("start", task="last", time=0)
    return log


def test_branches_merge_and_are_read_in_order(target, merged):
    assert logged(target) == ["first", "a1", "b1", "a2", "b2", "last"]
    assert len(list((target.folder / PARTS_FOLDER).glob("*.jsonl"))) == 3


def test_a_part_that_another_follows_cannot_be_dropped(target, merged):
    (part,) = (it for it in merged.files if b'"b1"' in it.read_bytes())
    part.unlink()
    assert "was deleted: its head counts 2" in merged.read().problem
    part.with_suffix(".head").unlink()
    assert "follows records that were deleted" in merged.read().problem


def writer(target, name, numbers):
    """Fork a writer. It reports on a pipe once it is ready, and after each finished record."""
    source, sink = os.pipe()
    if pid := os.fork():
        os.close(sink)
        return pid, os.fdopen(source, "rb")
    try:
        log = Log(target, b"secret")
        os.write(sink, b".")
        for number in numbers:
            log.append("start", task=f"{name}.{number}")
            os.write(sink, b".")
    finally:
        os._exit(0)


def finished(name, pid, pipe):
    with pipe:
        count = len(pipe.read()) - 1
    os.waitpid(pid, 0)
    return {f"{name}.{number}" for number in range(count)}


def logged(target):
    reading = Log(target, b"secret").read()
    assert reading.problem is None
    return [record["task"] for record in reading.records]


@forks
@pytest.mark.slow
def test_200_kills_lose_no_finished_record(tmp_path):
    chance, total = random.Random(0), 0
    for batch in range(10):  # A fresh log keeps appends quick, and puts its creation at risk too.
        target = Target(tmp_path, tmp_path / str(batch))
        target.folder.mkdir()
        if in_git := batch % 2:  # The writers must then make a second part.
            Log(target, b"secret").append("start", task="first")
            git(target, f"init {batch}", f"-C {batch} add .")
        promised = set()
        for name in range(20):
            pid, pipe = writer(target, name, itertools.count())
            pipe.peek(1)
            time.sleep(chance.uniform(0, 0.02))
            os.kill(pid, signal.SIGKILL)
            promised |= finished(name, pid, pipe)
            assert promised <= set(logged(target))
        Log(target, b"secret").append("start", task="last")
        left = os.listdir(target.folder / PARTS_FOLDER if in_git else target.folder)
        assert sorted(name.rpartition(".")[2] for name in left) == ["head", "jsonl"]
        total += len(promised)
    assert total


@forks
@pytest.mark.slow
@pytest.mark.parametrize("in_git", [False, True])
def test_8_parallel_writers_lose_nothing(target, in_git):
    if in_git:
        git(target, "init")
    writers = [writer(target, name, range(15)) for name in range(8)]
    for _ in range(50):
        logged(target)  # A reader takes no lock, and must never see a fault.
    for name, (pid, pipe) in enumerate(writers):
        finished(name, pid, pipe)
    assert sorted(logged(target)) == sorted(f"{a}.{b}" for a in range(8) for b in range(15))
