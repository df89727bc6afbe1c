"""A project can turn plugins and findings off, but cannot hide what went unchecked."""

import pytest


@pytest.fixture
def run(project, cli):
    def run(config, *arguments):
        root = project("- [ ] 1.1 Build\n- [ ] 1.2 Ship\n", "T1.1 SHALL ALWAYS run.")
        (root / "openspec/veriplan.yaml").write_text(config)
        return cli(*arguments)

    return run


@pytest.mark.parametrize("level", ["blocker", "warning", "info", "off"])
def test_severity_beats_the_profile(run, level):
    ran = run(f"severity:\n  unnamed-task: {level}", "check", "--lax", "--format", "json")
    assert [each["severity"] for each in ran.json["findings"]] == [level] * (level != "off")
    assert ran.code == (2 if level == "blocker" else 0)


@pytest.mark.parametrize(
    "line",
    ["mine: error", "mine:", "cycle: info", "unreadable-sentence: off", "checker-missing: off"],
)
def test_a_bad_severity_is_refused_at_its_line(run, line):
    ran = run(f"severity:\n  {line}", "check")
    assert ran.code == 2
    assert f"veriplan.yaml:2: `{line.split(':')[0]}`" in ran.err


@pytest.mark.parametrize(
    ("config", "arguments", "code", "words"),
    [
        ("disable:\nseverity:", ("check",), 0, "✓ VALID"),
        ("disable: [bdd, bfs, spin]", ("check",), 2, "UNDECIDED"),
        ("disable: [spin]", ("check", "--checker", "spin"), 2, "`spin` is turned off"),
        ("disable: [spin]", ("plugins",), 0, "turned off in openspec/veriplan.yaml"),
        ("disable: [spinn]", ("check",), 0, "Did you mean `spin`?"),
        ("disable: [checks]", ("check",), 0, "is built in"),
        ("disable: 3", ("plugins",), 2, "such as [spin]"),
    ],
)
def test_disable(run, config, arguments, code, words):
    ran = run(config, *arguments)
    assert ran.code == code
    assert words in ran.out


@pytest.mark.parametrize(
    ("level", "line"),
    [
        ("blocker", "6/7 passed"),
        ("info", "6/7 passed; the rest do not block"),
        ("off", "6/6 passed"),
    ],
)
def test_a_check_that_is_off_has_not_passed(run, level, line):
    assert f"Convertibility: {line}\n" in run(f"severity:\n  unnamed-task: {level}", "check").out
