"""The bundle is exactly the sum of its members."""

import ast
import re

import pytest

import veriplan
from layout import BUNDLE, MEMBERS, packages, requirements
from support import ROOT


def entry_points(config):
    project = config["project"]
    groups = {"console_scripts": project.get("scripts", {}), **project.get("entry-points", {})}
    return [(group, *entry) for group, entries in groups.items() for entry in entries.items()]


def test_every_source_package_is_in_its_member_and_in_the_bundle():
    found = sorted(
        path.parent.relative_to(ROOT).as_posix() for path in ROOT.glob("*/src/*/__init__.py")
    )
    assert "veriplan-core/src/veriplan" in found
    assert sorted(packages(BUNDLE)) == found
    assert sorted(f"{name}/{each}" for name in MEMBERS for each in packages(MEMBERS[name])) == found


def test_the_bundle_has_its_members_third_party_requirements():
    configs = (BUNDLE, *MEMBERS.values())
    extras = {key for each in configs for key in each["project"].get("optional-dependencies", ())}
    for extra in (None, *extras):
        wanted = {each for config in MEMBERS.values() for each in requirements(config, extra)}
        assert requirements(BUNDLE, extra) == {each for each in wanted if each.name not in MEMBERS}


def test_the_bundle_has_its_members_entry_points():
    wanted = [entry for config in MEMBERS.values() for entry in entry_points(config)]
    assert sorted(entry_points(BUNDLE)) == sorted(wanted)


def imported(folder):
    """Yield the first name of each module that the source imports, or names in a string."""
    for path in folder.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Import(names=names):
                    yield from (each.name.partition(".")[0] for each in names)
                case ast.ImportFrom(module=str(name)):
                    yield name.partition(".")[0]
                case ast.Constant(value=str(name)) if re.fullmatch(r"veriplan_[\w.:]+", name):
                    yield re.split("[.:]", name)[0]


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_declares_each_member_that_it_imports(name):
    owners = {path.rpartition("/")[2]: it for it in MEMBERS for path in packages(MEMBERS[it])}
    used = {owners[each] for each in imported(ROOT / name) if each in owners}
    assert "veriplan-core" in used
    assert used <= {name, *(each.name for each in requirements(MEMBERS[name]))}


def test_import_linter_sees_every_package():
    names = {path.rpartition("/")[2] for path in packages(BUNDLE)}
    assert set(BUNDLE["tool"]["importlinter"]["root_packages"]) == names


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_agrees_with_the_bundle(name):
    project = MEMBERS[name]["project"]
    assert project["name"] == name
    assert project["version"] == veriplan.__version__
    for key in ("version", "requires-python", "license"):
        assert project[key] == BUNDLE["project"][key]
    for each in requirements(MEMBERS[name]):
        assert each.name not in MEMBERS or each.specifier == f"=={veriplan.__version__}"


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_is_complete(name):
    folder = ROOT / name
    assert (folder / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert (folder / "README.md").read_text(encoding="utf-8").startswith(f"# {name}\n")
    assert any(folder.glob("tests/test_*.py"))
    assert all((folder / each / "py.typed").exists() for each in packages(MEMBERS[name]))


def test_the_core_stays_small():
    files = (ROOT / "veriplan-core/src").rglob("*.py")
    lines = sum(path.read_bytes().count(b"\n") for path in files)
    assert 0 < lines <= 8_500, "put what not every check needs in a plugin"
