"""`veriplan scaffold`, judged by the real pytest and ruff."""

import ast
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT

TASKS = "- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
BLOCK = "It SHALL retry.\n\n```constraint\n{}\n```"
ODD = [
    'Say "hi"',
    "It's \"so\" and 'so'",
    'A """ B """"',
    "C:\\new\\N{x}\\",
    "Bell \a escape \x1b back \b flip \u202e zero \u200b",
    "登录",
    "退出" * 60,
    "Log in",
    "Log-in",
    "Log in",
    "Prop up",
    "x" * 300,
    '\\" ' * 70,
    *("word " * 14 + "y" * length for length in range(1, 24, 2)),
]


def requirement(title, *scenarios, body="It SHALL work."):
    steps = (f"#### Scenario: {each}\n- WHEN {each}\n- THEN {each}\n\n" for each in scenarios)
    return f"### Requirement: {title}\n{body}\n\n{''.join(steps)}"


def spec(*requirements):
    return "## ADDED Requirements\n\n" + "".join(requirements)


def tool(root, *arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    ran = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
    assert ran.returncode == 0, ran.stdout[-4000:] + ran.stderr
    return ran.stdout


def assert_ruff_accepts(root):
    pytest.importorskip("ruff")
    tool(root, "ruff", "check", "--isolated", "--select", "E9,F,W,I,B,N,PLE,PT", "tests")


def names(root):
    trees = [ast.parse(path.read_bytes()) for path in sorted(root.glob("tests/*.py"))]
    return [node.name for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef)]


def assert_all_need_tests(root, cli):
    assert "passed" not in tool(
        root, "pytest", "--veriplan", "--veriplan-profile=lax", "-q", "-m", "not veriplan"
    )
    data = cli("coverage", root, "--format", "json").json
    assert {row["verdict"] for row in data["requirements"]} - {None} == {"needs-test"}
    assert not [each for each in data["findings"] if each["code"].endswith("-link")]
    return data["requirements"]


def test_only_behaviour_is_owed_tests(project, cli):
    text = spec(
        requirement("Order", "Any", body="T1.1 SHALL complete BEFORE T1.2."),
        requirement("Free", "Any", body="It MAY rain."),
        requirement("Log in", "Good", "Bad"),
        requirement("Bare", body=BLOCK.format("n >= 0")),
    )
    root = project(TASKS, spec=text)
    project(TASKS, spec=spec(requirement("Log in", "good", "Locked")), name="later")
    assert cli("scaffold").code == 0
    expected = ["log_in_good", "log_in_bad", "bare", "log_in_locked", "prop_core_bare"]
    assert names(root) == [f"test_{each}" for each in expected]
    assert cli("scaffold").out == "Nothing to add: every test is there.\n"


@pytest.fixture
def odd(project, cli):
    blocks = [
        'tier == "free" -> retries == 0\nretries * 10 <= timeout_s\ntimeout_s <= 30.5',
        "n > 5\nn < 3",
        "on == true || !(!off) || !(k != 2)\nport == 80 || port == 443\n3 < k -> off == false",
        f'mode == "it\'s {"long " * 30}" || mode == "b"\nlambda >= 1\npytest >= 1',
        " + ".join(f"quantity_{n}" for n in range(12)) + " == 7",
    ]
    odd = [requirement(each, each, each, body=f"It SHALL say {each}") for each in ODD]
    bounded = [requirement("Bounds " * 12, body=BLOCK.format(each)) for each in blocks]
    root = project(TASKS, spec=spec(*odd, *bounded))
    assert cli("scaffold").code == 0
    return root


def test_any_words_give_clean_files_and_unique_names(odd, cli):
    assert_ruff_accepts(odd)
    assert len(set(names(odd))) == len(names(odd)) == 2 * len(ODD) + 10
    assert "Nothing to add" in cli("scaffold").out


@pytest.mark.slow
def test_any_words_link_and_prove_nothing(odd, cli):
    for row in assert_all_need_tests(odd, cli):
        assert {test["outcome"] for test in row["tests"]} == {"stub"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_second_run_keeps_edits_and_adds_what_is_new(project, cli, newline):
    root = project(TASKS, spec=spec(requirement("Log in", "Good")))
    cli("scaffold")
    path = root / "tests/test_core.py"
    text = path.read_text().replace("log_in_good", "log_in_bad").replace("core::Log", "log")
    edited = f"\ufeff{text}raise SystemExit".replace("\n", newline).encode()
    path.write_bytes(edited)
    project(TASKS, spec=spec(requirement("Log in", "Bad", "Good")))
    assert cli("scaffold").out == "tests/test_core.py: added 1 test\n"
    assert path.read_bytes().startswith(edited)
    assert set(re.findall(b"\r?\n", path.read_bytes())) == {newline.encode()}
    assert len(set(names(root))) == 2


def test_a_new_block_gets_its_own_property(project, cli):
    root = project(TASKS, spec=spec(requirement("R", "S", body=BLOCK.format("a >= 0"))))
    cli("scaffold")
    both = BLOCK.format("b >= 0\n```\n\n```constraint\na >= 0")
    project(TASKS, spec=spec(requirement("R", "S", body=both)))
    cli("scaffold")
    text = (root / "tests/test_core_properties.py").read_text()
    assert re.findall(r"def \w+\((\w+)\)", text) == ["a", "b"]


def test_a_base_name_in_use_is_avoided_and_a_moved_test_is_found(project, cli):
    root = project(TASKS, spec=spec(requirement("Log in")))
    (root / "test_core.py").write_text("")
    cli("scaffold")
    (path,) = root.glob("tests/test_core_*.py")
    path.rename(root / "login_test.py")
    assert "Nothing to add" in cli("scaffold").out


def test_a_missing_import_goes_below_the_future(project, cli):
    root = project(TASKS, spec=spec(requirement("Log in")))
    (root / "test_core.py").write_text(head := '"""Mine."""\nfrom __future__ import annotations\n')
    cli("scaffold", "-o", ".")
    assert (root / "test_core.py").read_text().startswith(f"{head}\nimport pytest\n")


@pytest.mark.parametrize("data", [b"def (", b"\0", b"x = '\xff'", b"# coding: latin-1\n# \xff\n"])
def test_a_file_that_cannot_be_read_is_left_alone(project, cli, data):
    path = project(TASKS, spec=spec(requirement("Log in"))) / "test_core.py"
    path.write_bytes(data)
    ran = cli("scaffold", "-o", ".")
    assert (ran.code, path.read_bytes()) == (2, data)
    assert re.search("test_core.py.*\n.*was not changed", ran.err)


def test_an_unreadable_block_is_reported(project, cli):
    project(TASKS, spec=spec(requirement("R", body=BLOCK.format("a >= >="))))
    ran = cli("scaffold")
    assert ran.code == 2
    assert "spec.md:7" in ran.err


def test_coverage_lists_each_undecided_claim_with_its_reason(project, cli):
    rules = ["T1.1 SHALL complete BEFORE T1.2.", "It SHALL work.", "It SHOULD shine."]
    project(TASKS, *rules, "T1.1 SHALL complete BEFORE T9.9.")
    work, shine, lost = cli("coverage", "--format", "json").json["skipped"]
    assert [work["text"], shine["text"]] == rules[1:]
    assert "T9.9" in lost["reason"]
    table = cli("coverage").out.partition("Skipped claims: 3\n")[2]
    assert re.search(r"It SHALL work\. +no test is linked to it", table)


@pytest.mark.slow
def test_the_walk_in_the_manual(project, cli):
    page = (ROOT / "docs/pytest.md").read_text(encoding="utf-8")
    page = page.partition("\n## Scaffolds\n")[2]
    blocks = [body for _, body in re.findall(r"(?ms)^(`{3,})\w+\n(.*?)^\1$", page)]
    tasks, text, console, stub, code, *bodies, figure = blocks
    root = project(tasks, spec=text, name="add-retries")
    specs = root / "openspec/changes/add-retries/specs"
    (specs / "core").rename(specs / "client")
    assert "$ veriplan scaffold\n" + cli("scaffold").out == console
    assert stub in (root / "tests/test_client.py").read_text()
    assert_all_need_tests(root, cli)
    (root / "client.py").write_text(code)
    for path, body in zip(sorted(root.glob("tests/*.py")), bodies, strict=True):
        written = path.read_text().replace('pytest.skip("not written")\n', body)
        path.write_text(f"from client import delay\n{written}")
    assert "skipped" not in tool(root, "pytest", "--veriplan", "-q")
    assert figure in cli("coverage").out


@pytest.mark.slow
def test_a_real_project_collects_and_still_needs_tests(shared, tmp_path, cli):
    shutil.copytree(shared / "corpus/design-pipeline/openspec", tmp_path / "openspec")
    ran = cli("scaffold")  # Some of its headings start no requirement, which is reported.
    assert (ran.code, "added" in ran.out, "starts no requirement" in ran.err) == (2, True, True)
    assert_ruff_accepts(tmp_path)
    assert all(row["tests"] for row in assert_all_need_tests(tmp_path, cli) if row["verdict"])


def test_a_change_needs_no_tasks_yet(project, cli):
    named = requirement("Log out", body="T1.1 SHALL clear the session.")
    root = project(TASKS, spec=spec(requirement("Log in"), named))
    (root / "openspec/changes/demo/tasks.md").unlink()
    assert (cli("scaffold").code, names(root)) == (0, ["test_log_in", "test_log_out"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"caf\xe9", "not UTF-8"),
        (b"> " * 200 + b"- [ ] 1.1 A", "100 levels"),
        (b"- [ ] A\n" * 100_001, "100,000 tasks"),
        (b"<!--\n- [ ] 1.1 A", "never closed"),
    ],
    ids=["encoding", "nesting", "size", "comment"],
)
def test_tasks_that_cannot_be_read_are_reported(project, cli, data, cause):
    root = project(TASKS, spec=spec(requirement("Log in")))
    (root / "openspec/changes/demo/tasks.md").write_bytes(data)
    ran = cli("scaffold")
    assert (ran.code, names(root)) == (2, ["test_log_in"])
    assert cause in ran.err


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("x" + " + x" * 600 + " < 3", "limit of 200 terms"),
        ("\n".join(f"x{n} < 3" for n in range(201)), "limit of 200 variables"),
        ("x < 1e99" + " * 1e99" * 50, "too large"),
    ],
    ids=["terms", "variables", "value"],
)
def test_a_block_too_large_for_a_property_is_reported(project, cli, block, cause):
    root = project(TASKS, spec=spec(requirement("R", body=BLOCK.format(block))))
    ran = cli("scaffold")
    assert (ran.code, names(root)) == (2, ["test_r"])
    assert cause in ran.err


@pytest.mark.parametrize(
    ("block", "properties"),
    [("1 < 2", []), ("# Soon", []), ("x" + " + x" * 199 + " < y", ["test_prop_core_r"])],
    ids=["constant", "empty", "longest"],
)
def test_a_property_needs_something_to_draw(project, cli, block, properties):
    root = project(TASKS, spec=spec(requirement("R", body=BLOCK.format(block))))
    assert (cli("scaffold").code, names(root)) == (0, ["test_r", *properties])


def test_a_property_with_edited_inputs_still_counts(project, cli):
    root = project(TASKS, spec=spec(requirement("R", body=BLOCK.format("size >= 0"))))
    cli("scaffold")
    path = root / "tests/test_core_properties.py"
    path.write_text(path.read_text().replace("size", "length"))
    (root / "tests/test_core.py").unlink()
    assert cli("scaffold").out == "tests/test_core.py: added 1 test\n"


@pytest.mark.parametrize("command", ["scaffold", "export"])
def test_a_dash_is_no_folder(project, cli, command):
    root = project(TASKS, spec=spec(requirement("Log in")))
    assert (cli(command, "-o", "-").code, (root / "-").exists()) == (2, False)


def test_a_property_draws_only_what_its_block_allows(project, cli):
    block = 'n >= 0\nn <= 3\ntier == "free" -> n == 0\non == false || n > 1'
    root = project(TASKS, spec=spec(requirement("R", body=BLOCK.format(block))))
    cli("scaffold")
    text = (root / "tests/test_core_properties.py").read_text()
    text = re.sub(r"(?m)^(@pytest.mark.*|    pytest.skip.*)\n", "", text)
    scope = {"seen": []}
    exec(f"{text}    seen.append((n, tier, on))\n", scope)
    scope["test_prop_core_r"]()
    assert {n for n, _, _ in scope["seen"]} == {0, 1, 2, 3}
    assert {n for n, tier, _ in scope["seen"] if tier == "free"} == {0}
    assert {n for n, _, on in scope["seen"] if on} == {2, 3}
