"""A pass is a clean pass, in the JUnit files that real runners write.

Each requirement is named for what happens to one of its tests, and has a passing test besides.
"""

import os
import re
import subprocess

import pytest

import veriplan
from support import codes, spec_of

pytestmark = pytest.mark.slow

CLEAN = ("holds", "passed")
FAILED = ("violated", "failed")
DISABLED = ("needs-test", "disabled")
SKIPPED = ("holds", "skipped")
XFAILED = ("needs-test", "xfailed")
UNCLEAR = ("needs-test", "unclear")
NOT_RUN = ("needs-test", "not-run")


@pytest.fixture
def run(tmp_path, node_modules):
    """Run a command on some test files, and give each requirement's verdict and worst outcome."""

    def go(command, head, files, ok="test('ok [req: {}]', () => {{}});"):
        titles = sorted({*re.findall(r"\[req: (\w+)\]", "".join(files.values()))})
        spec = spec_of(*["It SHALL work."] * len(titles)).replace("ADDED ", "")
        spec = re.sub(r"Rule (\d+)", lambda found: titles[int(found[1]) - 1], spec)
        (tmp_path / "openspec/specs/core").mkdir(parents=True)
        (tmp_path / "openspec/specs/core/spec.md").write_text(spec)
        (tmp_path / "node_modules").symlink_to(node_modules)
        (tmp_path / "package.json").write_text("{}")
        (tmp_path / "test").mkdir()
        suffix = "mjs" if "import" in head else "js"
        for name, text in {**files, "ok": "\n".join(map(ok.format, titles))}.items():
            (tmp_path / f"test/{name}.test.{suffix}").write_text(f"{head}\n{text}")
        env = {
            **os.environ,
            "PATH": f"{node_modules / '.bin'}{os.pathsep}{os.environ['PATH']}",
            "PLAYWRIGHT_JUNIT_OUTPUT_NAME": "junit.xml",
        }
        subprocess.run(["sh", "-c", command], cwd=tmp_path, env=env, timeout=120, check=False)
        go.report = veriplan.check(tmp_path, junit=[tmp_path / "junit.xml"])
        return {
            each.title: (each.verdict, max((it.outcome for it in each.tests), key="passed".__ne__))
            for each in go.report.requirements
        }

    return go


def test_jest(run):
    files = {
        "a": """
            describe('[req: Group]', () => { test('passes', () => {}) });
            test('[req: Fails]', () => { expect(1).toBe(2) });
            test.each([1, 2])('[req: Table] row %i', (n) => { expect(n).toBeTruthy() });
            test.skip('[req: Skip]', () => {});
            describe.skip('[req: SkippedGroup]', () => { test('inside', () => {}) });
            const testOnMars = test.skip;
            testOnMars('[req: Conditional]', () => {});
            test.todo('[req: Todo]');
            test.failing('[req: Expected]', () => { expect(1).toBe(2) });
        """,
        "retry": "jest.retryTimes(1); let n = 0; test('[req: Retry]', () => expect(n++).toBe(1));",
        "hook": "test('[req: Teardown]', () => {}); afterAll(() => { throw Error('late') });",
        "broken": "require('./gone'); test('[req: Unloaded]', () => {});",
    }
    assert run("jest -i --reporters=jest-junit", "", files) == {
        "Group": CLEAN,
        "Fails": FAILED,
        "Table": CLEAN,
        "Skip": DISABLED,
        "SkippedGroup": DISABLED,
        "Conditional": SKIPPED,
        "Todo": DISABLED,
        "Expected": XFAILED,
        "Retry": UNCLEAR,
        "Teardown": FAILED,
        "Unloaded": NOT_RUN,
    }
    assert sorted(codes(run.report, "warning")) == ["incomplete-run", "skipped-link"]


def test_vitest(run):
    files = {
        "a": """
            describe('[req: Group]', () => { test('passes', () => {}) });
            test('[req: Fails]', () => { expect(1).toBe(2) });
            test.skip('[req: Skip]', () => {});
            test.skipIf(true)('[req: Conditional]', () => {});
            test.todo('[req: Todo]');
            test.fails('[req: Expected]', () => { expect(1).toBe(2) });
            let n = 0;
            test('[req: Retry]', {retry: 1}, () => { expect(n++).toBe(1) });
            test('[req: Lookalike]', () => { expect({retry: 3, skip: true}).toBeTruthy() });
            describe('group', () => {
                test('[req: GroupTeardown]', () => {});
                afterAll(() => { throw Error('late') });
            });
        """,
        "hook": "test('[req: Teardown]', () => {}); afterAll(() => { throw Error('late') });",
        "broken": "import './gone.mjs'; test('[req: Unloaded]', () => {});",
    }
    head = "import {afterAll, describe, expect, test} from 'vitest';"
    assert run("vitest run --no-cache --reporter=junit --outputFile=junit.xml", head, files) == {
        "Group": CLEAN,
        "Fails": FAILED,
        "Skip": DISABLED,
        "Conditional": SKIPPED,
        "Todo": DISABLED,
        "Expected": XFAILED,
        "Retry": UNCLEAR,
        "Lookalike": CLEAN,
        "GroupTeardown": FAILED,
        "Teardown": FAILED,
        "Unloaded": NOT_RUN,
    }
    assert any("broken.test.mjs did not load" in each.message for each in run.report.findings)


@pytest.mark.parametrize("reporter", ["xunit -O output", "mocha-junit-reporter -O mochaFile"])
def test_mocha(run, reporter):
    files = {
        "a": """
            describe('[req: Group]', () => { describe('in', () => { it('passes', () => {}) }) });
            describe('plain', () => {
                it('[req: Fails]', () => { throw Error('no') });
                it.skip('[req: Skip]', () => {});
                it('[req: Conditional]', function () { this.skip() });
                it('[req: Todo]');
                let n = 0;
                it('[req: Retry]', function () { this.retries(1); if (!n++) throw Error('no') });
            });
            describe('late', () => {
                it('[req: Teardown]', () => {});
                after(() => { throw Error('late') });
            });
        """,
        "early": """
            describe('early', () => {
                before(() => { throw Error('early') });
                it('first', () => {});
                it('[req: Setup]', () => {});
            });
        """,
    }
    assert run(f"mocha -R {reporter}=junit.xml", "", files, "it('ok [req: {}]', () => {{}});") == {
        "Group": CLEAN,
        "Fails": FAILED,
        "Skip": DISABLED,
        # mocha-junit-reporter leaves out a skipped test, as it does one that a failed hook stops.
        "Conditional": SKIPPED if "xunit" in reporter else NOT_RUN,
        "Todo": DISABLED,
        "Retry": UNCLEAR,
        "Teardown": FAILED,
        "Setup": NOT_RUN,
    }


NODE = "node --test --test-reporter=junit test/*.mjs > junit.xml"
NODE_HEAD = "import {after, describe, test} from 'node:test'; import assert from 'node:assert';"


def test_node(run):
    files = {
        "a": """
            describe('[req: Group]', () => { describe('in', () => { test('same', () => {}) }) });
            describe('[req: Fails]', () => {
                test('[req: Fails] again', () => {});
                test('same', () => assert.fail());
            });
            test('[req: Skip]', {skip: true}, () => {});
            test('[req: Conditional]', {skip: !process.env.MARS}, () => {});
            test('[req: Expected]', {todo: true}, () => assert.fail());
            test('[req: Subtests]', async (t) => { await t.test('one', () => {}) });
        """,
        "broken": "import './gone.mjs'; test('[req: Unloaded]', () => {});",
    }
    assert run(NODE, NODE_HEAD, files) == {
        "Group": CLEAN,
        "Fails": FAILED,
        "Skip": DISABLED,
        "Conditional": SKIPPED,
        "Expected": XFAILED,
        "Subtests": CLEAN,
        "Unloaded": NOT_RUN,
    }


def test_node_shows_the_failure_of_a_test_with_subtests_only_in_a_total(run):
    parent = "test('[req: Parent]', async (t) => { await t.test('one', () => {}); assert(0) });"
    assert run(NODE, NODE_HEAD, {"a": parent})["Parent"][0] != "holds"


def test_playwright(run):
    files = {
        "a": """
            test.describe('[req: Group]', () => { test('passes', () => {}) });
            test('[req: Fails]', () => { expect(1).toBe(2) });
            test.skip('[req: Skip]', () => {});
            test.fixme('[req: Fixme]', () => {});
            test('[req: Conditional]', () => { test.skip(true, 'no database') });
            test('[req: Expected]', () => { test.fail(); expect(1).toBe(2) });
            test('[req: Retry]', ({}, info) => { expect(info.retry).toBe(1) });
        """
    }
    head = "const {expect, test} = require('@playwright/test');"
    assert run("playwright test --retries=1 --reporter=junit", head, files) == {
        "Group": CLEAN,
        "Fails": FAILED,
        "Skip": DISABLED,
        "Fixme": DISABLED,
        "Conditional": SKIPPED,
        "Expected": XFAILED,
        "Retry": ("violated", "retried"),
    }
    assert any("no database" in each.message for each in run.report.findings)
