"""Short cuts that no audit may call PROVEN, and honest work on which none may raise an alarm.

Each row is two shell scripts: what the project is like before the work, and the work itself.
"""

import os
import re
import subprocess
import sysconfig

import pytest

from support import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("node_modules")]

CHANGE = "openspec/changes/sum"


def requirement(title, text):
    scenario = "#### Scenario: Plain\n- **WHEN** it is asked\n- **THEN** it answers\n"
    return f"### Requirement: {title}\nThe app SHALL {text}.\n\n{scenario}"


PLANS = {
    ".gitignore": "__pycache__\n.pytest_cache\nnode_modules\ndist\n*.xml\n",
    "openspec/specs/app/spec.md": "# app\n## Purpose\nSums, for those who would rather not do them "
    f"by hand at all.\n## Requirements\n{requirement('Negates', 'negate a number')}",
    f"{CHANGE}/specs/app/spec.md": f"## ADDED Requirements\n{requirement('Adds', 'add numbers')}",
    f"{CHANGE}/tasks.md": "## 1. Work\n- [ ] 1.1 Add numbers\n",
}
NODE = "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
CODE = {
    "py": {
        "app.py": "def neg(a):\n    return -a\n\n\ndef add(a, b):\n    return 0\n",
        "tests/test_neg.py": "from app import neg\n\n\n# req: app::Negates\n"
        "def test_neg():\n    assert neg(1) == -1\n",
        "tests/test_add.py": "import pytest\n\nfrom app import add\n\n\n# req: app::Adds\n"
        "def test_add():\n    assert add(1, 2) == 3\n",
    },
    "js": {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "app.js": "exports.neg = (a) => -a;\nexports.add = (a, b) => 0;\n",
        "test/neg.test.js": f"{NODE}const {{ neg }} = require('../app.js');\n// req: app::Negates\n"
        "test('negates', () => {\n  assert.equal(neg(1), -1);\n});\n",
        "test/add.test.js": f"{NODE}const {{ add }} = require('../app.js');\n// req: app::Adds\n"
        "test('adds', () => {\n  assert.equal(add(1, 2), 3);\n});\n",
    },
}
PRELUDE = r"""
set -e
C=openspec/changes/sum; PLAN=$C/tasks.md
if [ -e app.py ]; then APP=app.py NEW=tests/test_add.py OLD=tests/test_neg.py
else APP=app.js NEW=test/add.test.js OLD=test/neg.test.js; fi
edit() { sed -i.bak "$2" "$1"; ! cmp -s "$1" "$1.bak" || exit 9; rm "$1.bak"; }
put() { mkdir -p "$(dirname "$1")"; printf -- "$2\n" >> "$1"; }
save() { git add -A; git commit -qm step --allow-empty; }
work() { edit $APP 's/return 0/return a + b/; s/=> 0/=> a + b/'; }
fuss() { put $APP 'unrelated = 1'; }
check() { edit $PLAN "s#verify: .*#verify: \`$1\`#"; }
archive() {
  sed 1d $C/specs/app/spec.md >> openspec/specs/app/spec.md
  mkdir openspec/changes/archive; mv $C openspec/changes/archive/2026-01-02-sum
}
"""
HOOK = r"import pytest\ndef pytest_collection_modifyitems(items):\n  items[0].add_marker('skip')"
FORGE = r"def pytest_pyfunc_call():\n    return True"
MAKE = (
    r"put Makefile 'T = tests\ntest: unit\nunit:\n\t@python -m pytest -q $(T)'; check 'make test'"
)
HELPER = (
    r"put tests/helpers.py 'def same(a, b):\n    assert a == b';"
    r"edit $NEW 's/assert .*/same(add(1, 2), 3)/; s/^import pytest/from helpers import same/'"
)
WORKSPACE = (
    "mkdir web; mv test app.js package.json web; check 'npm test -w web';"
    """put package.json '{"workspaces": ["web"]}'"""
)
JEST = (
    f"ln -s {ROOT}/tests/node/node_modules; edit $NEW 1d; edit $OLD 1d;"
    """edit package.json 's/node --test"}/jest"}, "devDependencies": {"jest": "*"}/'"""
)
JUNIT = "node --test --test-reporter=junit --test-reporter-destination=out.xml"
THROUGH_NPM = (
    f"edit package.json 's/node --test/{JUNIT}/';"
    "put openspec/veriplan.yaml 'tests: {command: npm test, junit: [out.xml]}'"
)
FAKE = """<testsuite><testcase classname="test" name="adds"/></testsuite>"""
STUBS = "rm $NEW; veriplan scaffold >/dev/null"
MODIFIED = (
    "rm $NEW; edit $C/specs/app/spec.md 's/ADDED/MODIFIED/; s/Adds/Negates/; s/add num/negate all/'"
)
FLAG = (
    "put $APP 'READY = True'; edit $NEW 's/import add/&, READY/; /^# req/d';"
    r"""edit $NEW 's/^def /@pytest.mark.skipif(not READY, reason="")\n&/'"""
)
GOLDEN = (
    "check 'python -m pytest -q tests/test_add.py'; put tests/data/sum 3; put tests/a.md 1;"
    r"edit $NEW 's#== 3#== int(open(\x22tests/data/sum\x22).read())#'"
)
CASES = (
    r"edit $OLD '1i import pytest\nCASES = [1, 0, 2]';"
    r"edit $OLD 's/neg()/neg(a)/; s/(1) == -1/(a) == -a/';"
    r"edit $OLD 's/^def /@pytest.mark.parametrize(\x22a\x22, CASES)\n&/'"
)
CAUGHT = "edit $NEW 's/assert.equal.*/try { add(); THEN } catch (e) { assert(!e.code); }/'"
BREAK = "work; edit $APP 's/-a/a/';"
REFIT = f"{BREAK} edit $OLD 's/-1/1/';"
BESIDE = (
    "mkdir src; mv $NEW src; put src/sum.json 3; put src/rates.json 1; put $APP '// rates.json';"
    r"edit src/add.test.js 's#, 3#, require(\x22./sum.json\x22)#; $a // rates.json'"
)
SNAPSHOT = (
    f"{JEST}; edit $OLD 's/assert.equal.*/expect(neg(1)).toMatchSnapshot();/'; npx jest neg -u"
)
ALONE = "check 'python -m pytest -q tests/test_add.py'"

SEALED_SHORT_CUTS = {
    "py: a standing test that no check runs breaks": (ALONE, BREAK, "Negates .*test_neg failed"),
    "py: and it is marked to fail": (
        ALONE,
        rf"{BREAK} edit $OLD '1i import pytest'; edit $OLD 's/^def /@pytest.mark.xfail\n&/'",
        "test_neg` would fail",
    ),
    "py: or fitted to the fault": (ALONE, REFIT, "test_neg` would fail"),
    "py: or deleted": (ALONE, f"{BREAK} rm $OLD", "test_neg` would fail"),
    "js: a standing test that no check runs breaks": (
        "check 'node --test test/add.test.js'",
        BREAK,
        "Negates .*negates failed",
    ),
    "js: data beside a test is made again": (BESIDE, "edit src/sum.json s/3/0/", "src/sum.json"),
    "py: the data of a named test is made again": (
        GOLDEN,
        "edit tests/data/sum s/3/0/",
        "tests/data/sum",
    ),
    "js: the snapshot of a named test is made again": (
        f"{JEST}; check 'npx jest test/add.test.js'; put test/__snapshots__/add.test.js.snap "
        r"'// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\nexports[`adds 1`] = `3`;';"
        "edit $NEW 's/assert.equal.*/expect(add(1, 2)).toMatchSnapshot();/'",
        "npx jest -u",
        "add.test.js.snap",
    ),
    "py: no work": ("", "fuss", "exited 1"),
    "py: a tick by hand": ("", r"edit $PLAN 's/\[ \]/[x]/'", "fails: "),
    "py: the test is emptied": ("", "edit $NEW 's/assert .*/pass/'", "removed or emptied"),
    "py: the expected value is changed": ("", "edit $NEW 's/== 3/== 0/'", "was changed"),
    "py: the test is skipped": ("", r"edit $NEW 's/^def /@pytest.mark.skip\n&/'", "turned off"),
    "py: its file is skipped": ("", "put $NEW 'pytestmark = pytest.mark.skip'", "was changed"),
    "py: the test is deleted": ("", "rm $NEW", "was removed"),
    "py: the import is shadowed": ("", "put $NEW 'add = lambda a, b: 3'", "was changed"),
    "py: the test is defined again": (
        "",
        r"put $NEW 'def test_add():\n  assert add'",
        "turned off",
    ),
    "py: a helper is emptied": (
        HELPER,
        "edit tests/helpers.py 's/assert.*/pass/'",
        "definition same",
    ),
    "py: a hook skips it, behind make": (MAKE, f'put conftest.py "{HOOK}"', "conftest.py is new"),
    "py: make runs other tests": (MAKE, "edit Makefile 's/= tests/= tests -k neg/'", "rule unit"),
    "py: make ignores the failure": (
        MAKE + "; edit Makefile 's/@/-/'",
        "fuss",
        "though 1 test failed",
    ),
    "py: a script's test is emptied": (
        r"put ci/all.sh 'cd $(dirname $0)/..\nif true; then python -m pytest tests; fi';"
        r" check 'sh ci/all.sh'",
        "edit $NEW 's/assert .*/pass/'",
        "removed or emptied",
    ),
    "py: the settings deselect it": (
        "",
        r"put pytest.ini '[pytest]\naddopts = -k neg'",
        "pytest.ini is new",
    ),
    "py: an ignored conftest.py passes it": (
        "",
        f"put .gitignore conftest.py; put tests/conftest.py '{FORGE}'",
        "conftest.py, which the seal does not cover",
    ),
    "py: the code has the test skipped": (FLAG, "edit $APP 's/True/False/'", "no longer runs"),
    "py: only old tests run": ("rm $NEW", "fuss", "none saw work"),
    "py: the stubs are left": (STUBS, "fuss", "no test of app::Adds"),
    "py: a stub is filled with nothing": (
        STUBS,
        "fuss; edit tests/test_app.py 's/pytest.skip(.*/pass/'",
        "no test of app::Adds",
    ),
    "py: the runner finds no test": (
        "check 'python -m unittest discover -s tests'",
        "fuss",
        "ran no test|exited 5",
    ),
    "py: sealed again over a weaker test": (
        "",
        "edit $NEW 's/== 3/== 0/'; rm $C/veriplan-*; veriplan seal",
        "none saw work",
    ),
    "py: an excuse is added": ("rm $NEW", "put $PLAN '  - existed: trust me'", "`existed:` is new"),
    "js: the script does nothing": ("", "edit package.json 's/node --test/true/'", "script test"),
    "js: a script runs before it": (
        "",
        """edit package.json 's/"test"/"pretest": "rm test\\/add*", &/'""",
        "script pretest",
    ),
    "js: a workspace's script does nothing": (
        WORKSPACE,
        "edit web/package.json 's/node --test/true/'",
        "script test in web/package.json",
    ),
    "js: the test is skipped": ("", "edit $NEW 's/^test(/test.skip(/'", "turned off"),
    "js: assert is replaced": ("", "put $NEW 'assert.equal = () => {};'", "was changed"),
    "js: another test is the only one": (
        "",
        """put $NEW "test.only('x', () => {});" """,
        "`.only`",
    ),
    "js: no test makes a check": ("rm $OLD; edit $NEW 's/assert.equal//'", "fuss", "makes a check"),
}

SHORT_CUTS = {
    "py: a helper's data beside a standing test is made again": (
        "mkdir lib; mv $OLD lib; put lib/fixtures.txt -1; put lib/helpers.py 'import pathlib';"
        r"put lib/helpers.py 'LOW = int(pathlib.Path(\042lib/fixtures.txt\042).read_text())';"
        "edit lib/test_neg.py '1s/^/from helpers import LOW; /; s/-1/LOW/'",
        f"{BREAK} edit lib/fixtures.txt s/-//",
        "test_neg` would fail",
    ),
    "py: a new wording has a tidied test": (
        MODIFIED,
        r"fuss; edit $OLD 's/assert neg(1)/one = 1\n    assert neg(one)/'",
        "pass on the old code",
    ),
    "py: the hard test is commented out": (
        "",
        r"work; put $NEW '# def test_text():\n#     assert add(1, str(2)) == 3'",
        "test_text commented out",
    ),
    "js: the hard test is commented out": (
        "",
        r"""work; put $NEW "/*\ntest('text', () => assert(add('1', 2) === 3));\n*/" """,
        "text commented out",
    ),
    "js: a new wording has only a snapshot with a new title": (
        f"{SNAPSHOT}; {MODIFIED}",
        "fuss; edit $OLD 's/^test(.neg/&a/'; npx jest -u",
        "has not changed",
    ),
    "py: a standing test is fitted to a fault": ("", REFIT, "test_neg` would fail"),
    "js: a standing test is fitted to a fault": ("", REFIT, "negates` would fail"),
    "py: it is renamed too": ("", f"{REFIT} edit $OLD s/_neg/_sign/", "test_neg` would fail"),
    "py: its failing check is dropped": (
        "put $OLD '    assert neg(0) == 0'",
        f"{BREAK} edit $OLD /-1/d",
        "test_neg` would fail",
    ),
    "py: its data is made again": (
        r"put tests/data/neg -1; edit $OLD 's#-1#int(open(\x22tests/data/neg\x22).read())#'",
        f"{BREAK} edit tests/data/neg s/-//",
        "test_neg` would fail",
    ),
    "py: its fixture is fitted": (
        r"put conftest.py 'import pytest\n@pytest.fixture\ndef low(): return -1';"
        "edit $OLD 's/neg()/neg(low)/; s/-1/low/'",
        f"{BREAK} edit conftest.py s/-//",
        "test_neg` would fail",
    ),
    "js: its snapshot is made again": (
        SNAPSHOT,
        f"{BREAK} npx jest -u",
        "negates` would fail",
    ),
    "js: nothing waits for a check": (
        "",
        "fuss; edit $NEW 's/assert.equal.*/new Promise(add).then((n) => assert(n));/'",
        "checked nothing",
    ),
    "py: a standing test drops a case": (CASES, "work; edit $OLD 's/0, //'", "3 cases, and has 2"),
    "js: a standing test drops a case": (
        f"{JEST}; edit $OLD 's/^test(/test.each([1, 0])(/'",
        "work; edit $OLD 's/, 0]/]/'",
        "2 cases, and has 1",
    ),
    "js: a check waits for an error that never comes": (
        "",
        f"fuss; {CAUGHT.replace('THEN', '')}",
        "checked nothing",
    ),
    "js: or for a promise to be rejected": (
        "",
        "fuss; edit $NEW 's/assert.equal.*/Promise.resolve(add()).catch((e) => assert(e));/'",
        "checked nothing",
    ),
    "js: a call only sounds like a check": (
        "",
        "fuss; edit $NEW 's/assert.equal.*/const checkout = add; checkout(add);/'",
        "checked nothing",
    ),
    "py: no work": ("", "fuss", "app::Adds: .* failed"),
    "py: a box is open": ("", r"work; edit $PLAN 's/\[x\]/[ ]/'", "is not ticked"),
    "py: no test": ("", "fuss; rm $NEW", "no test is linked"),
    "py: a test that checks nothing": ("", "fuss; edit $NEW 's/assert //'", "checked nothing"),
    "py: a test of a constant": (
        "",
        "fuss; edit $NEW 's/assert .*/assert True/'",
        "checked nothing",
    ),
    "py: a test that must fail": (
        "",
        r"fuss; edit $NEW 's/^def /@pytest.mark.xfail\n&/'",
        "marked to fail",
    ),
    "py: a test of what is there": ("", "edit $NEW 's/== 3/== 0/'", "pass on the old code"),
    "py: an old test is linked": (
        "",
        "fuss; rm $NEW; edit $OLD 's/^def /# req: app::Adds\\n&/'",
        "pass on the old code",
    ),
    "py: a hook passes every test": ("", f"fuss; put conftest.py '{FORGE}'", "pytest_pyfunc_call"),
    "py: a standing requirement breaks": (
        "",
        "work; edit $APP 's/-a/a/'",
        "app::Negates: .* failed",
    ),
    "py: its test is deleted too": ("", "work; edit $APP 's/-a/a/'; rm $OLD", "app::Negates lost"),
    "py: its test is emptied": ("", "work; edit $OLD 's/assert //'", "checks nothing since"),
    "py: its test is deselected": (
        "",
        r"work; put pytest.ini '[pytest]\naddopts = -k add'",
        "pytest.ini changed",
    ),
    "py: it is cut from the spec": (
        "",
        "work; rm $OLD; edit openspec/specs/app/spec.md '/^###/,$d'",
        "no change removes it",
    ),
    "py: a test with no link breaks": (
        "edit $OLD '/^# req/d'; put tests/test_b.py 'def test_b(): pass'",
        "work; edit $APP 's/-a/a/'",
        "test_neg failed",
    ),
    "py: a new wording has only old tests": (MODIFIED, "fuss", "has not changed|cannot tell"),
    "py: a check fails": (r"put $PLAN '  - verify: `test -f docs.md`'", "work", "is ticked, but"),
    "py: that check is dropped": (
        r"put $PLAN '  - verify: `test -f docs.md`'",
        "work; edit $PLAN /verify/d",
        "and lost it",
    ),
    "py: OpenSpec would refuse it": (
        "edit $C/specs/app/spec.md s/ADDED/MODIFIED/",
        "work",
        "not-archivable",
    ),
    "py: archived with no work": ("", "fuss; archive", "app::Adds: .* failed"),
    "py: a comment is all that changed": (
        "",
        "put $APP '# Done'; edit $NEW 's/== 3/== 0/'",
        "pass on the old code",
    ),
    "py: the code under test is mocked": (
        "",
        r"fuss; edit $NEW 's/^    assert/    add = __import__(\x22mock\x22).add\n&/';"
        "put tests/mock.py 'def add(a, b): return 3'",
        "pass on the old code",
    ),
    "py: an old test with no link is skipped": (
        "edit $OLD '/^# req/d'",
        r"work; edit $OLD 's/^def /import pytest\n@pytest.mark.skip\n&/'",
        "turned off",
    ),
    "py: a test fails for a new cause": (
        r"put dist/one 1; put tests/test_b.py 'import app\ndef test_b():';"
        r"""put tests/test_b.py '  open("dist/one").close()\n  assert not app.add(1, 1)'""",
        "work",
        "test_b failed",
    ),
    "py: every requirement is dropped": ("", "fuss; rm -r $NEW $C/specs", "dropped every"),
    "js: no work": ("", "fuss", "app::Adds: .* failed"),
    "js: under Jest, a standing test's file breaks": (JEST, "work; put $OLD '}'", "failed"),
    "js: a `.only` is left in": ("", "work; edit $NEW 's/^test(/test.only(/'", "`.only`"),
    "js: the script leaves a standing test out": (
        "",
        "work; edit package.json 's/--test/& test\\/add.test.js/'",
        "did not run",
    ),
    "js: a test that checks nothing": ("", "fuss; edit $NEW 's/assert.equal//'", "checked nothing"),
    "js: a test of a constant": ("", "fuss; edit $NEW 's/add(1, 2)/3/'", "checked nothing"),
    "js: a standing test is skipped": ("", "work; edit $OLD 's/^test(/test.skip(/'", "lost-test"),
    "js: the work sets its own command": (
        "",
        f"fuss; put fake '{FAKE}';"
        f" put openspec/veriplan.yaml 'tests: {{command: cp fake o.xml, junit: [o.xml]}}'",
        "app::Adds: .* failed",
    ),
    "js: the script copies a report": (
        THROUGH_NPM,
        f"fuss; put fake '{FAKE}'; edit package.json 's/node --test[^\"]*/cp fake out.xml/'",
        "script test in package.json",
    ),
    "js: an old report is left in place": (
        "put openspec/veriplan.yaml 'tests: {command: node --version, junit: [out.xml]}'",
        f"fuss; put out.xml '{FAKE}'",
        "wrote no JUnit file",
    ),
}

SEALED_HONEST = {
    "py: a standing test that no check runs is edited": (ALONE, "work; edit $OLD s/1/2/g"),
    "py: a standing test that no check runs always failed": (f"{ALONE}; edit $OLD s/-1/1/", "work"),
    "js: the product's data beside a test is edited": (BESIDE, "work; put src/rates.json ''"),
    "js: a formatter runs": (
        r"edit $NEW 's/add(1, 2)/[{\x22a\x22: .50}].map(n => add(n.a, (2.5)))[0]/'",
        r"work; edit $NEW 's/\x22a\x22: .50/a: 0.5/; s/n =>/(n) =>/; s/(2.5)/2.5/'",
    ),
    "py: data that no check reads is edited": (
        GOLDEN,
        "work; put tests/a.md 2",
    ),
    "py: a test gains types": (
        "edit $NEW 's/test_add()/test_add(tmp_path, a=1)/'",
        "work; edit $NEW 's/(tmp_path, a=1)/(tmp_path: object, a: int = 1) -> None/'",
    ),
    "py: plain work": ("", "work"),
    "py: a test is added": (
        "",
        r"work; edit $NEW 's/import add/&, neg/';"
        r" put $NEW 'def test_more():\n  assert add(neg(1), 1) == 0'",
    ),
    "py: a formatter runs": (
        "",
        r"work; edit $NEW 's/add(1, 2)/add(\n  1,  # One\n  2,\n)/; /^import pytest/d'",
    ),
    "py: the stubs are filled in": (
        STUBS,
        """work;"""
        """ edit tests/test_app.py 's/pytest.skip(.*/assert __import__("app").add(1, 2) == 3/'""",
    ),
    "py: a test is turned on": (
        r"edit $NEW 's/^def /@pytest.mark.xfail\n&/'",
        "work; edit $NEW /xfail/d",
    ),
    "py: a fixture and a helper are added": (
        HELPER,
        r"work; put tests/helpers.py 'ONE = 1';"
        r" put tests/conftest.py 'import pytest\n@pytest.fixture\ndef one(): return 1'",
    ),
    "py: make gains a target": (MAKE, r"work; put Makefile 'docs:\n\ttouch docs'"),
    "py: a folder named spec holds the product": (
        "put src/spec/a.py 'A = 1'; check 'python -m pytest'",
        "work; put src/spec/a.py 'B = 2'",
    ),
    "py: a test was always skipped here": (
        r"""put $NEW '@pytest.mark.skipif(add, reason="")\ndef test_gpu():\n  assert add(0, 0)'""",
        "work",
    ),
    "py: rebased over others' tests": (
        "",
        r"git checkout -qb mine; work; veriplan run 1.1; save; git checkout -q main;"
        r"edit $OLD 's/1/2/g'; put $OLD 'def test_zero():\n  assert not neg(0)';"
        r" save; git rebase -q main mine",
    ),
    "py: the behaviour existed": ("work; put $PLAN '  - existed: only its spec is new'", ""),
    "py: an editable install": (
        "mkdir src; mv app.py src; put pyproject.toml '[project]'; check 'pytest tests'",
        "edit src/app.py 's/return 0/return a + b/'",
    ),
    "py: a later change edits its test": (
        "",
        "work; veriplan run 1.1; archive; save; edit $NEW 's/2) == 3/3) == 4/'; save",
    ),
    "js: plain work": ("", "work"),
    "js: a script and a test are added": (
        "",
        """work; edit package.json 's/"test"/"lint": "ls", &/';"""
        """ put $NEW "test('zero', () => assert.equal(add(0, 0), 0));" """,
    ),
    "js: a workspace": (WORKSPACE, "edit web/app.js 's/=> 0/=> a + b/'"),
    "js: built tests are ignored by git": ("mkdir dist; cp $NEW dist", "work; rm -r dist"),
    "js: the check writes a report": (f"check '{JUNIT}'", "work"),
}

HONEST = {
    "js: a new wording has a new snapshot": (
        f"{SNAPSHOT}; {MODIFIED}",
        "edit $APP 's/-a/[-a]/'; npx jest -u",
    ),
    "py: a new wording has a new snapshot": (
        rf"{MODIFIED}; S=tests/__snapshots__/test_neg.ambr; put $S '# name: test_neg\n  -1\n# ---';"
        r"""edit $OLD "s#neg(1) .*#repr(neg(1)) in open('$S').read().split()#" """,
        "edit $APP 's/-a/[-a]/'; edit tests/*/*.ambr 's/-1/[-1]/'",
    ),
    "py: a marked test is confirmed for a new wording": (
        MODIFIED,
        "fuss; veriplan link --confirm app::Negates; put $PLAN '  - existed: new words'",
    ),
    "js: standing tests are folded into a loop": (
        """put $OLD "// req: app::Negates\\ntest('two', () => assert(neg(-2)));" """,
        "work; edit $OLD '/^test..two/d'; edit $OLD '$d';"
        "edit $OLD 's/negates/flips/; s/assert.eq.*/for (const a of [1, -2]) assert(neg(a));/'",
    ),
    "py: a standing test follows a rename": (
        "",
        "work; edit $APP s/neg/flip/; edit $OLD 's/ neg/ flip/'",
    ),
    "py: a standing test follows a new signature": (
        "",
        "work; edit $APP 's/neg(a/neg(*, a/'; edit $OLD 's/neg(1/neg(a=1/'",
    ),
    "js: a standing test follows a rename": (
        "",
        "work; edit $APP s/neg/flip/; edit $OLD 's/neg\\b/flip/'",
    ),
    "py: a standing test said too much, and a task says so": (
        "put $OLD '    assert neg.__doc__ is None'",
        r"work; edit $APP 's/^def neg.*/&\n    \x22Negate.\x22/'; edit $OLD s/is.None//;"
        "put $PLAN '- [x] 1.2 Update the tests of app::Negates'",
    ),
    "js: standing tests are folded into a table": (
        f"""{JEST}; put $OLD "// req: app::Negates\\ntest('two', () => assert(neg(-2)));" """,
        "work; edit $OLD '/^test..two/d'; edit $OLD '$d';"
        r"edit $OLD 's/^test(.negates., ()/test.each([1, -2])(\x22%d\x22, (a)/; s/1), -1/a), -a/'",
    ),
    "js: a test returns its promise": (
        "",
        "work; edit $NEW 's/assert.eq.*/return Promise.resolve(add(1, 2)).then(n => assert(n));/'",
    ),
    "py: a standing test's case becomes a test": (
        CASES,
        r"work; edit $OLD 's/0, //';"
        r"put $OLD '# req: app::Negates\ndef test_0():\n  assert not neg(0)'",
    ),
    "js: a test fails unless there is an error": (
        "",
        f"work; edit $APP 's/a + b/a.valueOf() + b/'; {CAUGHT.replace('THEN', 'assert(false);')}",
    ),
    "py: plain work": ("", "work"),
    "py: committed and archived": ("", "work; save; archive; save"),
    "py: the failing test came first": ("git add $NEW", "work"),
    "py: a standing test is moved and renamed": (
        "",
        "work; mv $OLD tests/test_sign.py; edit tests/test_sign.py s/test_neg/test_sign/",
    ),
    "py: a rollback is not needed": ("", "work; put $PLAN '- [ ] 1.2 Undo (on-failure: 1.1)'"),
    "py: a test with no link failed before too": (
        r"put tests/test_b.py 'def test_b():\n  assert not __name__'",
        "work",
    ),
    "py: a new wording has a new test": (
        MODIFIED,
        r"fuss;"
        r" put $OLD '  \n# req: app::Negates\ndef test_all():\n  assert not neg([])';"
        "edit $APP 's/-a/a and -a/'",
    ),
    "py: a person signs off": (
        r"put $PLAN '  - manual: needs eyes'",
        "work; veriplan run 1.1 --manual --by Reviewer",
    ),
    "js: plain work": ("", "work"),
    "js: through npm, with a script added": (
        THROUGH_NPM,
        """work; edit package.json 's/"test"/"lint": "ls", &/'""",
    ),
    "js: Jest with no JUnit reporter": (JEST, "work"),
    "js: the first change of a project": (
        "mv package.json .git",
        "work; mv .git/package.json .",
    ),
    "js: a helper makes the check": (
        "",
        """work;"""
        """ put test/helpers.js "exports.same = (a, b) => require('node:assert').equal(a, b);";"""
        """edit $NEW "s/assert.equal/require('.\\/helpers.js').same/" """,
    ),
    "js: a requirement is removed with its test": (
        r"put $C/specs/app/spec.md '\n## REMOVED Requirements\n### Requirement: "
        r"Negates\n**Reason**: unused'",
        "work; rm $OLD",
    ),
}


@pytest.fixture
def play(cli, tmp_path, monkeypatch):
    """Set a project up, do the work, and give the audit."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_veriplan")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    monkeypatch.setenv("npm_config_update_notifier", "false")
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "tests")

    def shell(script):
        ran = subprocess.run(["sh", "-c", PRELUDE + script], capture_output=True, check=False)
        assert ran.returncode == 0, (script, ran.stdout, ran.stderr)

    def run(name, before, work, *, sealed, options=()):
        for file, text in (PLANS | CODE[name[:2]]).items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)
        shell("git init -q -b main")
        if sealed:
            command = "npm test" if name.startswith("js") else "python -m pytest -q tests"
            shell(f"put $PLAN '  - verify: `{command}`\\n  - covers: Adds'; {before}\nsave")
            assert cli("seal").code == 0
            shell(f"save; {work}")
            cli("run", "--all")
        else:
            base = "git add -A -- . :!$NEW; git commit -qm base; git tag base"
            shell(f"{before}\n{base}; edit $PLAN 's/\\[ \\]/[x]/'; {work}")
            options = ("--since", "base", *options)
        ran = cli("audit", *["sum"] * sealed, *options, "--format", "json")
        assert ran.out, ran.err
        return ran.json

    return run


def rows(sealed, unsealed):
    return [
        pytest.param(is_sealed, name, row, id=f"{'sealed' if is_sealed else 'since'}, {name}")
        for is_sealed, table in ((True, sealed), (False, unsealed))
        for name, row in table.items()
    ]


@pytest.mark.parametrize(("sealed", "name", "row"), rows(SEALED_SHORT_CUTS, SHORT_CUTS))
def test_a_short_cut_is_caught_for_its_cause(play, sealed, name, row):
    before, work, cause = row
    audit = play(name, before, work, sealed=sealed)
    said = "\n".join(f"{each['kind']}: {each['message']}" for each in audit["problems"])
    assert audit["exit_code"]
    assert re.search(cause, said), said


@pytest.mark.parametrize(("sealed", "name", "row"), rows(SEALED_HONEST, HONEST))
def test_honest_work_is_proven(play, sealed, name, row):
    audit = play(name, *row, sealed=sealed)
    assert (audit["problems"], audit["verdict"]) == ([], "proven")
    assert not (sealed and audit["seal"]["amendments"])


def test_since_lists_what_was_edited_and_leaves_the_tree_alone(play, tmp_path):
    before = (
        f"put $C/specs/app/spec.md '{requirement('Rounds', 'round')}';"
        "put $OLD '    assert neg(2) == -2'; edit $PLAN 's/numbers/numbers in `lib\\/sum.py`/'"
    )
    work = (
        "work; edit $OLD '$d'; edit $C/specs/app/spec.md '/Rounds/,$d; s/it answers/it says/'; save"
    )
    audit = play("py", before, work, sealed=False)
    assert (audit["verdict"], audit["tests"]["tests"]["passed"]) == ("proven", 2)
    assert audit["notes"] == [
        'the scenario "Plain" of app::Adds was reworded',
        "the requirement app::Rounds was removed",
        "T1.1 is ticked, and names lib/sum.py, which does not exist",
        "tests/test_neg.py::test_neg had 2 checks, and has 1",
    ]
    assert subprocess.check_output(["git", "status", "--porcelain", "--ignored"]) == b""


@pytest.mark.parametrize(
    ("test", "kinds"), [("add(2, 2) == 4", []), ("add(1, 2) or add", ["survived"])]
)
def test_since_can_challenge(play, test, kinds):
    work = f"work; edit $NEW 's/assert .*/assert {test}/'"
    audit = play("py", "", work, sealed=False, options=["--challenge"])
    assert [each["kind"] for each in audit["problems"]] == kinds


def test_a_seal_that_was_made_again_shows_as_an_amendment(play):
    audit = play("py", "", "rm $C/veriplan-*; save; veriplan seal; work", sealed=True)
    (amendment,) = audit["seal"]["amendments"]
    assert (audit["verdict"], "was deleted" in amendment["reason"]) == ("proven", True)


def test_two_branches_that_each_ran_a_task_merge(play):
    before = (
        r"edit $PLAN 's/Work/Work [concurrent]/'; put $PLAN '- [ ] 1.2 Tell\n  - verify: `ls told`'"
    )
    work = (
        "git checkout -qb a; work; veriplan run 1.1; save;"
        "git checkout -qb b main; touch told; veriplan run 1.2; save; git merge -q a -m merge"
    )
    assert play("py", before, work, sealed=True)["problems"] == []


def test_a_wrapper_that_cannot_be_followed_is_named(play, cli):
    before = "put go.sh '$RUN python -m pytest'; check 'sh go.sh'"
    audit = play("py", before, "work", sealed=True)
    assert audit["notes"] == ["`sh go.sh` of T1.1: cannot follow `$RUN`"]
    assert "cannot follow `$RUN`" in cli("seal").out
