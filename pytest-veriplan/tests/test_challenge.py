"""`veriplan challenge`, with real child processes on a small project."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

APP = """\
import os, shutil
LIMIT = 3

def locked(tries):
    if tries >= LIMIT:
        return True
    return False

def greeting(name="world"):
    return name

def price(count):
    if count > 100:
        discount_price = count - 1
        return discount_price
    return count * 2

def first(rows):
    return rows[0]

def main(rows):
    try:
        rows[0].upper()
    except Exception:
        return 1

def spin(count):
    while count > 0:
        count -= 1

def tidy(folder, everything=False):
    if everything:
        shutil.rmtree(folder)
"""
CASES = {
    "Lock": ("lock after tries", "assert app.locked(3) and not app.locked(2)", "challenged"),
    "Constant": ("have a limit", "assert app.LIMIT == 3", "challenged"),
    "Default": ("greet the world", "assert app.greeting().endswith('world')", "challenged"),
    "Weak": ("give a discount price", "assert app.price(1) is not None", "survived"),
    "Crash": ("take a row", "app.first(['a']).upper()\n    assert os.sep", "survived"),
    "Hidden": ("run its main", "assert app.main(['a']) is None", "survived"),
    "Hang": ("spin", "app.spin(3)\n    assert os.sep", "survived"),
    "Damage": ("tidy", "app.tidy(os.getenv('REAL')[1:])\n    assert os.sep", "survived"),
    "Nothing": ("exist", "assert os.sep", "unknown"),
    "Process": ("start", "assert not subprocess.call([sys.executable, '-c', ''])", "unknown"),
    "Empty": ("be checked", "app.locked(1)", "unknown"),
}  # fmt: skip


def write(root, *titles):
    files = {"src/app.py": APP, "data/keep.txt": "mine", "pytest.ini": "[pytest]\n"}
    files["openspec/specs/app/spec.md"] = "## Requirements\n" + "".join(
        f"### Requirement: {title}\nThe app SHALL {CASES[title][0]}.\n" for title in titles
    )
    files["tests/test_app.py"] = "import os, subprocess, sys, app, pytest\n" + "".join(
        f"@pytest.mark.requirement('{title}')\ndef test_{title}():\n    {CASES[title][1]}\n"
        for title in titles
    )
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def challenge(cli, tmp_path, monkeypatch):
    """The project's source is on the path, as under an editable install."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    monkeypatch.setenv("REAL", f" {tmp_path / 'data'}")  # So that it is not led to the copy.

    def run(*options):
        ran = cli("challenge", "--format", "json", *options)
        rows = ran.json["requirements"] if ran.out else []
        return ran, {each["id"].removeprefix("app::"): each for each in rows}

    return run


def contents(root):
    files = (it for it in root.rglob("*") if it.is_file() and ".veriplan" not in it.parts)
    return {path: path.read_bytes() for path in files}


@pytest.mark.slow
def test_each_kind_of_test_gets_its_strength_and_the_tree_is_untouched(challenge, tmp_path):
    write(tmp_path, *CASES)
    before = contents(tmp_path)
    ran, found = challenge()
    assert {it: found[it]["strength"] for it in found} == {it: CASES[it][2] for it in CASES}
    assert (ran.code, contents(tmp_path)) == (1, before)
    assert "+    return count // 2" in "".join(it["diff"] for it in found["Weak"]["survivors"])
    assert found["Weak"]["hints"][0]["text"].startswith(("discount_price", "return discount"))
    assert "another process" in found["Process"]["reason"]
    assert (found["Empty"]["verdict"], found["Lock"]["verdict"]) == ("needs-test", "holds")


def test_coverage_shows_a_strength_until_the_code_changes(challenge, cli, tmp_path):
    write(tmp_path, "Lock", "Weak")
    first = challenge()[1]

    def strengths():
        rows = cli("coverage", "--format", "json").json["requirements"]
        return [each["strength"] for each in rows]

    assert strengths() == ["challenged", "survived"]
    assert cli("coverage", "--require-challenged").code == 1
    assert cli("coverage", "app::Lock", "--require-challenged").code == 0
    assert challenge()[1] == first
    Path("src/app.py").write_text(f"{APP}\nMORE = 1\n")
    assert strengths() == [None, None]
    assert cli("coverage", "app::Lock", "--require-challenged").code == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "form", "slack"),
    [
        ("data/slack.txt", "{}", "int(Path('data/slack.txt').read_text())"),
        ("tests/helpers.py", "SLACK = {}", "helpers.SLACK"),
    ],
)
def test_a_test_weakened_from_another_file_is_challenged_anew(
    challenge, tmp_path, file, form, slack
):
    write(tmp_path, "Weak")
    Path("tests/helpers.py").touch()
    Path("tests/test_app.py").write_text(
        f"import app, helpers, pytest\nfrom pathlib import Path\nROOM = {slack}\n"
        "@pytest.mark.requirement('Weak')\ndef test_price():\n"
        "    assert abs((app.price(4) or 0) - 8) <= ROOM\n"
    )
    for value, strength in ((0, "challenged"), (1000, "survived")):
        Path(file).write_text(form.format(value))
        assert challenge()[1]["Weak"]["strength"] == strength


@pytest.mark.slow
def test_a_project_may_make_warnings_errors(challenge, tmp_path):
    write(tmp_path, "Constant")
    filters = "error\n    ignore::pytest.PytestDeprecationWarning"  # Other plugins have those.
    Path("pytest.ini").write_text(f"[pytest]\nfilterwarnings =\n    {filters}\n")
    assert challenge()[1]["Constant"]["strength"] == "challenged"


@pytest.mark.slow
def test_thorough_goes_on_after_a_catch(challenge, tmp_path):
    write(tmp_path, "Lock")
    ran, found = challenge("--thorough")
    assert (ran.code, "faults caught" in found["Lock"]["reason"]) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["import gone", "def locked(_): return None"])
def test_tests_that_cannot_run_or_fail_are_exit_2(challenge, tmp_path, source):
    write(tmp_path, "Lock")
    Path("src/app.py").write_text(source)
    ran, found = challenge()
    assert ran.code == 2
    assert "gone" in ran.err or found["Lock"]["strength"] == "unknown"


@pytest.mark.slow
@pytest.mark.parametrize("way", ["finder", "installed"])
def test_the_copy_is_imported_however_the_project_is_installed(
    challenge, tmp_path, tmp_path_factory, monkeypatch, way
):
    write(tmp_path, "Lock")
    site = tmp_path_factory.mktemp("env") / "site-packages"
    site.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(site))
    if way == "installed":
        (site / "app.py").write_text(APP)
    else:
        (site / "sitecustomize.py").write_text(
            "import sys, importlib.util as util\nclass Finder:\n"
            "    def find_spec(self, name, *_):\n        if name == 'app':\n"
            f"            return util.spec_from_file_location(name, '{tmp_path}/src/app.py')\n"
            "sys.meta_path.append(Finder())\n"
        )
    assert challenge()[1]["Lock"]["strength"] == "challenged"


@pytest.mark.slow
def test_strykers_report_gives_each_requirement_its_own_tests_strength(cli, tmp_path, node_modules):
    titles = "Lock", "Weak", "Crash"
    write(tmp_path, *titles)
    Path("node_modules").symlink_to(node_modules)
    Path("package.json").write_text('{"type": "module"}')
    Path("tests/test_app.py").unlink()
    Path("src/app.js").write_text(
        "export const locked = (tries) => tries >= 3;\nexport const price = (count) => count * 2;\n"
        "export function rows() { return ['a'] }\n"
    )
    Path("tests/app.test.js").write_text(
        "import {describe, expect, it} from 'vitest';\nimport * as app from '../src/app.js';\n"
        "describe('app', () => {\n  // req: Lock\n"
        "  it('locks', () => { expect(app.locked(3)).toBe(true) });\n  // req: Weak\n"
        "  it('runs', () => { app.price(2) });\n"
        "  it('prices', () => { expect(app.price(2)).toBe(4) });\n  // req: Crash\n"
        "  it('reads', () => { app.rows()[0].length });\n});\n"
    )
    Path("stryker.conf.json").write_text(
        '{"testRunner": "vitest", "reporters": ["json"], "disableBail": true, "concurrency": 1,'
        ' "mutate": ["src/app.js"], "plugins": ["@stryker-mutator/vitest-runner"]}'
    )
    env = {**os.environ, "PATH": f"{node_modules / '.bin'}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["stryker", "run"], env=env, check=True, timeout=300)
    command = "challenge", "--format", "json", "--report", "reports/mutation/mutation.json"
    ran = cli(*command)
    found = ran.json["requirements"]
    assert [each["strength"] for each in found] == ["challenged", "survived", "survived"]
    assert (ran.code, "count / 2" in str(found[1]["survivors"])) == (1, True)
    Path("src/app.js").write_text("export const locked = () => true;\n")
    assert {each["strength"] for each in cli(*command).json["requirements"]} == {"unknown"}


@pytest.mark.parametrize("text", ["{", "[]", '{"files": {"a": 1}}'])
def test_a_file_that_is_no_report_is_refused(cli, tmp_path, text):
    write(tmp_path, "Lock")
    Path("report.json").write_text(text)
    ran = cli("challenge", "--report", "report.json")
    assert (ran.code, "report.json" in ran.err) == (2, True)


def test_every_fault_of_real_code_compiles_and_keeps_its_lines():
    from veriplan_trace.challenge import _faults  # noqa: PLC0415

    text = Path(_faults.__file__).read_text(encoding="utf-8")
    source = _faults.Source("a.py", text)
    assert len(source.faults) > 100
    for fault in source.faults[::3]:
        broken = source.broken(fault)
        compile(broken, sys.argv[0], "exec")
        assert (broken.count("\n"), broken != text) == (text.count("\n"), True)
