"""The real SPIN, as a checker and by hand."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time

import pytest

from support import verdicts, verifier
from veriplan_spin import _checker, _pan
from veriplan_spin._installation import compiler, missing

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(missing()), reason=str(missing()))]

TASKS = """\
## 1. Prepare
- [ ] 1.1 Migrate
- [ ] 1.2 Seed (needs: 1.1)
- [ ] 1.3 Restore (on-failure: 1.1)
## 2. Roll out [concurrent]
- [ ] 2.1 API
- [ ] 2.2 Worker
- [ ] 2.3 Web
- [ ] 2.4 Docs
"""


def block(formula, tag="ltl"):
    return f"The plan SHALL satisfy this.\n\n```{tag}\n{formula}\n```"


RULES = {
    "T1.1 SHALL complete BEFORE T2.1.": "holds",
    "T2.1 SHALL complete BEFORE T2.2.": "violated",
    "T2.1 SHALL run CONCURRENTLY WITH T2.2.": "holds",
    "T1.1 SHALL run CONCURRENTLY WITH T2.2.": "violated",
    "IF T1.1 fails THEN T1.3 SHALL run.": "holds",
    "T1.2 SHALL ALWAYS run.": "violated",
    "AT MOST ONE of T1.1, T1.2, T1.3, T2.1 SHALL be active.": "holds",
    "Phase 1 SHALL complete BEFORE phase 2.": "holds",
    "Phase 2 SHALL complete BEFORE phase 1.": "violated",
    block("<>[] done(T2.4)"): "holds",
    block("[]<> active(T2.4)"): "violated",
    block("pending(T2.1) U done(T1.1)"): "holds",
    block("done(T1.2) R pending(T2.1)"): "violated",
    block("<>failed(T1.1) <-> <>skipped(T1.2)"): "holds",
    block("AG !(done(T1.2) && done(T1.3))", "ctl"): "holds",
}


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path_factory):
    """Start with nothing remembered, and see that no file is left."""
    monkeypatch.setattr(_checker, "_answers", {})
    monkeypatch.setattr(_pan, "_automata", {})
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert not list(folder.iterdir())


@pytest.fixture
def wrap(monkeypatch, tmp_path_factory):
    """Put some shell lines in front of a real program."""
    folder = tmp_path_factory.mktemp("bin")

    def install(name, lines):
        (folder / name).write_text(f'#!/bin/sh\n{lines}\nexec {shutil.which(name)} "$@"\n')
        (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    return install


def answers(report):
    return [(each.verdict, each.claims[0].checker) for each in report.requirements]


def phases(count, width):
    return "".join(
        f"## {phase}. Stage [concurrent]\n"
        + "".join(f"- [ ] {phase}.{at} Part\n" for at in range(1, width + 1))
        for phase in range(1, count + 1)
    )


def test_many_claims_share_a_compilation(wrap, tmp_path, monkeypatch):
    monkeypatch.setattr(_checker, "cores", lambda: 1)
    wrap(compiler(), f'case "$*" in *pan.c*) echo >> {tmp_path}/log; esac')
    report = verifier(TASKS, *RULES, checker="spin", timeout=30).report()
    assert answers(report) == [(verdict, "spin") for verdict in RULES.values()]
    assert (tmp_path / "log").read_text() == "\n"


@pytest.mark.parametrize("name", ["sentences", "ltl", "ctl"])
def test_a_sample_of_the_shared_cases(shared, name):
    lines = (shared / "cases" / f"random-{name}.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines[::20]):
        rules = case["requirements"]
        report = verifier(case["tasks"], *(it["body"] for it in rules), checker="spin").report()
        assert verdicts(report) == [rule["verdict"] for rule in rules], case


@pytest.mark.parametrize(("count", "width"), [(2, 12), (25, 12)])
def test_every_form_of_sentence_on_a_wide_plan(count, width):
    rules = {
        f"T1.1 SHALL complete BEFORE T{count}.12.": "holds",
        "T2.1 SHALL succeed BEFORE T2.12 starts.": "violated",
        "T2.1-T2.12 SHALL run CONCURRENTLY.": "holds",
        "AT MOST ONE of T2.1-T2.12 SHALL be active.": "violated",
        f"Phase 1 SHALL complete BEFORE phase {count}.": "holds",
        f"Phase 1 SHALL succeed BEFORE phase {count} starts.": "violated",
        f"IF T1.3 fails THEN T{count}.4 SHALL run.": "holds",
        "IF phase 1 fails THEN phase 2 SHALL run.": "holds",
        f"IF T1.3 fails THEN T{count}.4 SHALL NOT run.": "violated",
        "Phase 2 SHALL ALWAYS run.": "holds",
        "T2.7 SHALL be reachable.": "holds",
    }
    report = verifier(phases(count, width), *rules, checker="spin").report()
    assert answers(report) == [(verdict, "spin") for verdict in rules.values()]


def test_what_spin_lacks_goes_to_bfs():
    rules = block("AG EF done(T2.1)", "ctl"), block("AF done(T1.2)", "ctl"), block("X active(T1.1)")
    assert answers(verifier(TASKS, *rules, checker="spin").report()) == [
        ("holds", "bfs"),
        ("violated", "bfs"),
        ("holds", "spin" if _pan.has_next() else "bfs"),
    ]


def test_one_move_is_one_step_for_x(monkeypatch):
    """Few builds of SPIN translate X, so its automata are given. The search is the real one."""
    monkeypatch.setattr(_checker, "has_next", lambda: True)
    for outline, skips in {"(X p0)": "true;", "(X (X p0))": "true; true;"}.items():
        _pan._automata[outline] = f"{skips} atomic {{ (p0) -> assert(!(p0)) }}\n"
    rules = {
        "X active(T1.1)": "holds",
        "X done(T1.1)": "violated",
        "X X done(T1.1)": "holds",
        "X X succeeded(T1.1)": "violated",
    }
    report = verifier(TASKS, *map(block, rules), checker="spin", timeout=30).report()
    assert answers(report) == [(verdict, "spin") for verdict in rules.values()]


def test_another_program_called_spin_is_named(wrap):
    wrap("spin", "echo 'Error: No such option'; exit 2")
    (result,) = verifier(TASKS, next(iter(RULES)), checker="spin").report().requirements
    assert result.verdict == "unchecked"
    assert "is not the SPIN model checker" in result.claims[0].reason


def test_spin_takes_up_what_bfs_gave_up():
    wide = " && ".join(
        f"done(T{name})" for name in ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4")
    )
    rules = *list(RULES)[:2], block(f"[]!({wide})")
    report = verifier(TASKS, *rules, max_states=1, disable=("bdd",)).report()
    assert answers(report) == [("holds", "spin"), ("violated", "spin"), ("holds", "spin")]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("echo 'tl_spin: no'; exit 1", "could not translate"),
        ("while :; do :; done", "limit of 3 s"),
        ("sleep 60 & wait", "stalled"),
    ],
)
def test_a_formula_that_spin_fails_on_harms_no_other(wrap, tmp_path, monkeypatch, fault, reason):
    if reason == "stalled":
        monkeypatch.setattr("veriplan_spin._workspace._BACKSTOP", 1.5)
    wrap("spin", f'case "$*" in *" U "*) echo $$ >> {tmp_path}/groups; {fault}; esac')
    rules = block("done(T1.2) R pending(T2.1)"), *list(RULES)[:2]
    report = verifier(TASKS, *rules, checker="spin", timeout=3).report()
    assert verdicts(report) == ["unchecked", "holds", "violated"]
    assert reason in report.requirements[0].claims[0].reason
    groups = (tmp_path / "groups").read_text().split()
    assert len(groups) <= 2  # A glance, and one try with the rest of its time.
    if shutil.which("ps"):
        time.sleep(0.1)
        living = subprocess.check_output(["ps", "-Ao", "pgid=,stat="], text=True)
        assert not set(groups) & set(re.findall(r"(\d+) +[^Z ]", living))


def test_giving_up_is_not_remembered():
    rule = next(iter(RULES))
    assert verdicts(verifier(TASKS, rule, checker="spin", timeout=0.01).report()) == ["unchecked"]
    assert verdicts(verifier(TASKS, rule, checker="spin").report()) == ["holds"]


def test_a_search_that_is_too_shallow_is_unchecked(wrap):
    shallow = (
        """mv pan real; printf '#!/bin/sh\\nexec %s/real "$@" -m4' "$PWD" >pan; chmod +x pan"""
    )
    real = shutil.which(compiler())
    wrap(compiler(), f'case "$*" in *pan.c*) {real} "$@"; {shallow}; exit; esac')
    (result,) = verifier(TASKS, next(iter(RULES)), checker="spin").report().requirements
    assert result.verdict == "unchecked"
    assert "depth limit" in result.claims[0].reason


def test_a_vast_search_ends_under_a_cap_on_memory(project):
    some = " || ".join(f"!done(T1.{at})" for at in range(1, 21))
    root = project(phases(2, 20), block(f"({some}) U done(T1.1)"), next(iter(RULES)))
    (root / "openspec" / "veriplan.yaml").write_text("timeout: 3\n")
    capped = ["sh", "-c", 'ulimit -v 1048576; exec "$@"', "sh", sys.executable, "-m", "veriplan"]
    options = ["check", "--lax", "--checker", "spin", "--format", "json"]
    ran = subprocess.run([*capped, *options], cwd=root, capture_output=True, check=False)
    found = [each["verdict"] for each in json.loads(ran.stdout)["requirements"]]
    assert (ran.returncode, found) == (2, ["unchecked", "holds"])


def test_the_printed_model_gives_the_same_verdicts_by_hand(project, cli):
    tasks = TASKS.replace("Seed", "Seed \\*/ x `*/ /* */` \\").replace("Web", "*??/\n  / é ??/")
    root = project(tasks, *RULES)
    text = cli("promela").out
    assert "??" not in text
    (root / "plan.pml").write_text(text, encoding="utf-8")

    def shell(command):
        return subprocess.check_output(command, shell=True, cwd=root, text=True)

    shell(re.search(r"spin -a .*", text)[0].replace("gcc -O2", f"{compiler()} -O0"))
    found = {}
    for command, number, errors in re.findall(r"(\./pan .* claim_(\d+)\w*): holds if (.{9})", text):
        output = shell(f"{command} -w16")
        assert "too small" not in output
        found[number] = "holds" if errors in output else "violated"
    assert list(found.values()) == list(RULES.values())
