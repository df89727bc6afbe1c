"""No command loses a user's file: not to its own output, and not to a second writer."""

import argparse
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import pytest

import veriplan
from support import spec_of, write_project
from veriplan import ChangedError, append_file, edit_files, locked, write_atomically
from veriplan.cli import write_output

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and pipes")

CHANGE = Path("openspec/changes/demo")
TASKS = CHANGE / "tasks.md"
PLAN = (
    "## 1. Go\n- [ ] 1.1 One (writes: a)\n  - verify: `test -d openspec`\n"
    "- [ ] 1.2 Two (after: 1.1)\n  - verify: `test -d openspec`\n  - covers: core::Rule 2\n"
)
SPEC = spec_of("T1.1 SHALL complete BEFORE T1.2.", "The page SHALL load.")

# What each command needs on its command line to get as far as writing.
NEEDS = {"check": ["--lax"], "prompt": ["--force"]}
INPUTS = {
    ("check", "--junit"): '<testsuite><testcase name="a"/></testsuite>',
    ("check", "--baseline"): '{"version": 1, "findings": []}',
    ("coverage", "--junit"): '<testsuite><testcase name="a"/></testsuite>',
    ("coverage", "--baseline"): '{"format_version": 1, "requirements": [], "unread": []}',
    ("status", "--baseline"): '{"format_version": 1, "requirements": [], "unread": []}',
    ("status", "--junit"): '<testsuite><testcase name="a"/></testsuite>',
    ("prompt", "--template"): "{{ change }}",
    ("monitor", "--events"): "",
}
EDITS = {
    "check": (["demo", "--lax", "--fix"], TASKS),
    "optimize": (["demo", "--write"], TASKS),
    "renumber": (["demo"], TASKS),
    "run": (["1.1", "demo"], TASKS),
    "link": (["core::Rule 2", "test_page"], Path("openspec/veriplan-links.yaml")),
    "init": ([], Path("openspec/config.yaml")),
    "scaffold": (["demo"], Path("tests/test_core.py")),
}
NO_EDITS = {
    *("audit", "consistency", "coverage", "diff", "doctor", "explain", "export", "lsp"),
    *("monitor", "next", "plugins", "promela", "prompt", "seal", "simulate", "stop-hook"),
    *("challenge", "status", "visualize"),
}


def options_of(command):
    parser = argparse.ArgumentParser()
    if command.arguments:
        command.arguments(parser)
    return [each for each in parser._actions if each.option_strings]


COMMANDS = {
    each.name: options_of(each)
    for _, each in veriplan.Plugins().gather("veriplan_commands", veriplan.Command, [])
}
# An option that takes a file is held to be an output, unless INPUTS says otherwise.
OUTPUTS = [
    (name, option.option_strings[-1])
    for name, options in COMMANDS.items()
    for option in options
    if option.type is Path or option.metavar == "FILE"
    if option.dest not in ("project_root", "accept") and name != "challenge"  # It runs tests.
    if (name, option.option_strings[-1]) not in INPUTS
]


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def demo(project, cli):
    project(PLAN, spec=SPEC)
    Path("test_page.py").write_text("def test_page(): ...\n")
    Path("openspec/config.yaml").write_text("schema: spec-driven\n")
    Path("openspec/veriplan.yaml").write_text("profile: lax\n")
    return cli


@pytest.fixture
def plans(demo, tmp_path):
    """Two sealed changes with logs, an archived one, and a standing spec."""
    write_project(tmp_path, PLAN, SPEC, "other")
    for name in ("demo", "other"):
        assert demo("seal", name).code == 0
        assert demo("run", "1.1", name).code == 0
    other = CHANGE.with_name("other")
    (other / "proposal.md").write_text("## Why\nTo test.\n")
    (other / "design.md").write_bytes(b"Caf\xe9: a file that cannot be read.\n")
    shutil.copytree(other, "openspec/changes/archive/2025-01-01-old")
    shutil.copytree(other / "specs", "openspec/specs")
    return demo


def spellings(path):
    Path("links").mkdir(exist_ok=True)
    soft, hard, folder = (Path("links", name) for name in ("soft", "hard", "folder"))
    soft.symlink_to(path.absolute())
    hard.hardlink_to(path)
    folder.symlink_to(path.parent.absolute())
    yield from (path, path.absolute(), soft, hard, folder / path.name, "absent/.." / path)
    if (shouted := Path(str(path).upper())).exists():
        yield shouted
    shutil.rmtree("links")


def write(cli, name, option, path, *more):
    whole = (name, option) == ("coverage", "--write-baseline")
    return cli(name, "." if whole else "demo", *NEEDS.get(name, ()), *more, option, path)


def test_every_command_is_accounted_for():
    assert {*EDITS, *NO_EDITS} == set(COMMANDS)
    assert {("check", "--output"), ("audit", "--write-junit")} <= set(OUTPUTS)


@pytest.mark.parametrize(("name", "option"), OUTPUTS)
def test_output_replaces_earlier_output_but_no_file_of_a_plan(plans, name, option):
    before = files_in("openspec")
    for path in before:
        for spelling in spellings(path) if path.name == "proposal.md" else [path]:
            ran = write(plans, name, option, spelling)
            assert (ran.code, "Choose another file" in ran.err) == (2, True), spelling
    assert files_in("openspec") == before
    for path in (Path("out"), CHANGE / "out"):
        path.write_text("earlier")
        write(plans, name, option, path)
        assert path.read_text() != "earlier"


@pytest.mark.parametrize(
    ("name", "option", "source"),
    [
        (name, option, source)
        for name, option in OUTPUTS
        for reader, source in INPUTS
        if reader == name and "baseline" not in set(option.split("-")) & set(source.split("-"))
    ],
)
def test_output_replaces_no_input(demo, name, option, source):
    path = Path("input")
    path.write_text(INPUTS[name, source])
    for spelling in spellings(path):
        assert "is an input" in write(demo, name, option, spelling, source, path).err
    assert path.read_text() == INPUTS[name, source]


def test_an_export_does_not_replace_the_file_that_it_reads(demo):
    assert demo("export", "-o", "build").code == demo("export", "-o", "build").code == 0
    assert "is an input" in demo("export", "build/ir.yaml", "-o", "build").err


def test_a_report_does_not_replace_the_baseline_just_written(demo):
    assert demo("check", "--write-baseline", "known", "-o", "known").code == 2
    assert demo("check", "--baseline", "known").code == 0


def test_files_that_the_command_does_not_read_are_safe_too(demo, tmp_path_factory):
    loose = tmp_path_factory.mktemp("loose") / "tasks.md"
    loose.write_text(PLAN)
    schema = Path("openspec/schemas/own/schema.yaml")
    schema.parent.mkdir(parents=True)
    schema.write_text("artifacts: [{id: research, generates: research.md}, {generates: /x}]\n")
    (CHANGE / "research.md").write_text("Mine.\n")
    for path in (loose, schema, CHANGE / "research.md", "openspec/veriplan.yaml"):
        assert "part of the plan" in demo("prompt", "--show-template", "-o", path).err


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("changes/draft/tasks.md", 2),
        ("changes/draft/proposal.md", 2),
        ("changes/draft/veriplan.yaml", 2),
        ("changes/draft/specs/new/spec.md", 2),
        ("changes/unborn/tasks.md", 2),
        ("specs/new/deep/spec.md", 2),
        ("veriplan.yml", 2),
        ("changes/draft/report.md", 0),
        ("../build/spec.md", 0),
    ],
)
def test_output_does_not_become_a_file_of_a_plan(demo, name, code):
    Path("openspec/changes/draft").mkdir()
    Path("link").symlink_to(Path("openspec", name))
    for path in (Path("openspec", name), Path("link")):
        ran = demo("prompt", "--show-template", "-o", path)
        assert (ran.code, path.exists()) == (code, code == 0)
        assert ("part of the plan" in ran.err) == (code == 2)


def test_a_strangers_command_is_guarded_without_asking(demo, monkeypatch):
    def shout(args):
        write_output(Path("notes").read_text().upper(), args.to)
        return 0

    command = veriplan.Command("shout", "", shout, lambda p: p.add_argument("to", type=Path))
    plugin = ModuleType("house")
    plugin.veriplan_commands = veriplan.hookimpl(specname="veriplan_commands")(lambda: [command])
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins([plugin]))
    Path("notes").write_text("quiet")
    assert [demo("shout", to).code for to in ("notes", TASKS, "loud")] == [2, 2, 0]
    assert [Path(name).read_text() for name in ("notes", "loud")] == ["quiet", "QUIET"]


@pytest.mark.parametrize(("name", "option"), OUTPUTS)
def test_an_open_descriptor_and_a_pipe_are_streams(plans, name, option):
    with Path("log").open("a") as log:
        print("earlier", file=log, flush=True)
        write(plans, name, option, f"/dev/fd/{log.fileno()}")
        print("later", file=log)
    first, *output, last = Path("log").read_text().splitlines()
    assert (first, bool(output), last) == ("earlier", True, "later")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write(plans, name, option, "pipe")
        assert pipe.readline() == f"{output[0]}\n"


@pytest.fixture(params=EDITS)
def edit(request, demo):
    """A command that edits a file, and that file."""
    arguments, path = EDITS[request.param]
    if request.param == "link":
        path.write_text("version: 1\n")
    if request.param == "renumber":
        TASKS.write_text(f"{PLAN}- [ ] 1.9 Three\n")
    if request.param == "check":
        TASKS.write_text(f"{PLAN}- [ ] Three\n")
    if request.param == "run":
        assert demo("seal").code == 0
    if not path.exists():
        path.parent.mkdir()
        path.write_text('"""Mine."""\n')
    return lambda: demo(request.param, *arguments), path


def test_an_edit_keeps_mode_owner_and_links(edit):
    run, path = edit
    before = path.read_bytes()
    real = path.rename("real")
    path.symlink_to(real.absolute())
    Path("twin").hardlink_to(real)
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 1234)
    old = real.stat()
    run()
    assert path.is_symlink()
    assert path.read_bytes() == Path("twin").read_bytes() != before
    assert real.stat()[:6] == old[:6]


def test_an_edit_leaves_a_read_only_file_alone(edit):
    run, path = edit
    before = path.read_bytes()
    path.chmod(0o444)
    assert "read-only" in run().err
    assert path.read_bytes() == before


def test_an_edit_does_not_undo_a_second_writer(edit, monkeypatch):
    """An editor, which takes no lock, saves at the last moment: while the new bytes are flushed."""
    run, path = edit
    theirs, fsync = b"\n# Theirs\n", os.fsync

    def save(descriptor):
        if any(path.parent.glob(f".{path.name}.*")) and theirs not in path.read_bytes():
            path.write_bytes(path.read_bytes() + theirs)
        fsync(descriptor)

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", save)
    ran = run()
    assert theirs in path.read_bytes()
    assert (path.read_bytes() == before + theirs) == ("changed while" in ran.err)
    assert not any(path.parent.glob(".*.tmp"))


@pytest.mark.parametrize("arguments", [("optimize", "--write"), ("check", "--fix")])
@pytest.mark.parametrize("sealed", [True, False])
def test_an_edit_says_that_it_breaks_a_seal(demo, arguments, sealed):
    more = "- [ ] {} (writes: {})\n  - verify: `test -d openspec`\n"
    TASKS.write_text(PLAN + more.format("1.3 C", "c") + more.format("D", "d"))
    if sealed:
        assert demo("seal").code == 0
    assert ("seal" in demo(*arguments).err) == sealed


def test_writers_take_turns(tmp_path):
    def count(_):
        with locked(tmp_path):
            write_atomically(tmp_path / "n", b"%d" % (int((tmp_path / "n").read_bytes()) + 1))
        append_file(tmp_path / "log", b"x")

    (tmp_path / "n").write_bytes(b"0")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(20)))
    assert files_in(tmp_path) == {tmp_path / "n": b"20", tmp_path / "log": b"x" * 20}


def test_several_files_are_edited_all_or_none(tmp_path):
    (tmp_path / "b").write_bytes(b"theirs")
    with pytest.raises(ChangedError):
        edit_files(tmp_path, {"a": (b"", b"new"), "b": (b"old", b"new")})
    assert files_in(tmp_path) == {tmp_path / "b": b"theirs"}


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid(), reason="needs the superuser")
def test_the_superuser_leaves_files_to_their_owner(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    (tmp_path / "old").chmod(0o640)
    os.chown(tmp_path / "old", 77, 78)
    os.chown(tmp_path, 1234, 1235)
    edit_files(tmp_path, {"old": (b"old", b"new"), "sub/new": (b"", b"new")})
    owners = {path.name: path.stat()[4:6] for path in tmp_path.rglob("*")}
    assert owners == {"old": (77, 78), "sub": (1234, 1235), "new": (1234, 1235)}
    assert stat.S_IMODE((tmp_path / "old").stat().st_mode) == 0o640


def test_a_killed_write_loses_nothing_and_the_next_clears_up(demo):
    before = files_in("openspec")
    script = (
        "import os, signal; from veriplan.cli import main;"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGKILL); main(['optimize', '--write'])"
    )
    killed = subprocess.run([sys.executable, "-c", script], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert files_in("openspec").items() > before.items()
    assert demo("optimize", "--write").code == 0
    assert files_in("openspec").keys() == before.keys()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("B (after: 1.1 <!-- c -->; takes: 2h)", "B (<!-- c --> takes: 2h)"),
        ("B (takes: 2h <!-- c -->; after: 1.1)", "B (takes: 2h <!-- c -->)"),
        ("B (after: <!-- (c; d) --> 1.1)", "B <!-- (c; d) -->"),
        ("B (after: 1.1 <!-- c\n  d -->)", "B <!-- c\n  d -->"),
        ("B\n  - (after: 1.1) <!-- c -->", "B\n  - <!-- c -->"),
        ("B `<!--` (after: 1.1) `-->`", "B `<!--` `-->`"),
        ("B (after: 1.1; writes: a\u00a0b)", "B (writes: a\u00a0b)"),
    ],
)
def test_optimize_keeps_what_it_does_not_mean_to_change(demo, before, after):
    TASKS.write_text(f"- [ ] 1.1 A\n- [ ] 1.2 {before}\n", "utf-8")
    demo("optimize", "--write")
    assert TASKS.read_text("utf-8") == f"- [ ] 1.1 A\n- [ ] 1.2 {after}\n"


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] {}Two <!-- was: [ ] Two -->",
        "- <!-- c --> [ ] {}Two <!-- d --> too",
        "- <!-- c --> [ ] {}Two <!-- d\n  e -->",
    ],
)
def test_a_fix_goes_beside_a_comment_and_not_into_it(demo, line):
    TASKS.write_text(f"{PLAN}{line.format('')}\n")
    demo("check", "--fix")
    assert TASKS.read_text() == f"{PLAN}{line.format('1.3 ')}\n"


@pytest.mark.parametrize(
    "config",
    [
        "rules:\n  tasks:\n" + '    - "(veriplan) old" # keep\n' * 12,
        "rules:\n  tasks: [\n" + '    "(veriplan) old", # keep\n' * 12 + "  ]\n",
        "rules:\n  tasks:\n    - | # keep\n      (veriplan) old # text\n",
        "context: | # keep\n  (veriplan) old\n  Mine.\n  (veriplan) older\n",
    ],
)
def test_init_keeps_comments(demo, config):
    path = Path("openspec/config.yaml")
    path.write_text(config)
    assert demo("init").code == 0
    assert "(veriplan) old" not in path.read_text()
    assert "# text" not in path.read_text()
    assert path.read_text().count("# keep") == config.count("# keep")
