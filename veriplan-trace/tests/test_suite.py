"""Finding tests in source files."""

import subprocess
from textwrap import dedent

import pytest

from veriplan import Plugins, hookimpl
from veriplan.store import LocalCache
from veriplan_trace.suite import HOLE, FoundTest, Language, Suite

SOURCES = {
    "tests/test_a.py": '''
        import pytest

        @pytest.fixture
        def test_data(): ...

        # on the class
        class TestLogin:
            def helper(self): ...

            # above
            @pytest.mark.parametrize("n", [1, 2])
            async def test_ok(self, n):
                """inside"""
                def test_inner(): ...
                assert "# no comment"

        # on the last
        def test_last(): ...
        ''',
    "a.test.ts": r"""
        // on the class
        describe.skipIf(windows)("Login", () => {
          const ok: boolean = /a/.test("a");

          // above
          it.each([1, 2])('it\'s %s', async (n) => {
            expect("// no comment").toBe(n); // inside
          });
        });
        // on the last
        test(`last ${name}`, run);
        """,
    "a_test.go": """
        package a

        func TestMain(m *testing.M) {}
        func Testify() {}

        // on the class
        func TestLogin(t *testing.T) {
            // above
            t.Run("is ok", func(t *testing.T) {
                check("// no comment") // inside
            })
        }

        // on the last
        func (s *Suite) TestLast() {}
        """,
    "src/a.rs": """
        fn test_helper() {}

        // on the class
        #[cfg(test)]
        mod login {
            /// above
            #[tokio::test]
            #[should_panic]
            async fn ok() {
                check("// no comment"); /* inside */
            }
        }

        // on the last
        #[test]
        fn last() {}
        """,
    "src/test/java/ATest.java": """
        package a.b;

        /** on the class */
        class ATest {
            void helper() {}

            // above
            @Test @DisplayName("is ok")
            void ok() {
                check("// no comment"); // inside
            }
        }
        class Old extends TestCase {
            // on the last
            public void testLast() {}
        }
        """,
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")


def said(test):
    return [each.text.strip('#/*" \n') for each in test.comments]


@pytest.mark.parametrize(
    ("file", "names", "line", "span", "last"),
    [
        ("tests/test_a.py", ("TestLogin", "test_ok"), 12, (11, 15), ("test_last",)),
        ("a.test.ts", ("Login", "it's %s"), 6, (6, 8), ("last ${name}",)),
        ("a_test.go", ("TestLogin", "is ok"), 9, (9, 11), ("Suite", "TestLast")),
        ("src/a.rs", ("login", "ok"), 9, (7, 11), ("last",)),
        ("src/test/java/ATest.java", ("ATest", "ok"), 9, (8, 11), ("Old", "testLast")),
    ],
)
def test_a_test_has_its_place_names_and_comments(tmp_path, file, names, line, span, last):
    write(tmp_path, {file: SOURCES[file]})
    *around, test, final = Suite(tmp_path).tests()
    assert [each.name for each in around] == (["TestLogin"] if file.endswith(".go") else [])
    assert (test.file, test.names, test.line, test.span) == (file, names, line, span)
    assert said(test) == ["on the class", "above", "inside"]
    assert "no comment" in test.body
    assert (final.names, said(final)) == (last, ["on the last"])


def test_a_computed_title_has_holes(tmp_path):
    text = "describe(kind, () => { it.each(rows)('100%% of %s', f); it('a ' + b + ' c', f) })"
    found = Suite(tmp_path).parse("a.test.js", text)
    assert [each.run_names for each in found] == [(HOLE, f"100% of {HOLE}"), (HOLE, f"a {HOLE} c")]


def test_hooks_and_steps_are_not_tests(tmp_path):
    text = """test.describe("a", () => { test.beforeEach("b", () => {});
        test("c", async (t) => { await test.step("d", () => {});
        await t.test("e", () => {}) }) })"""
    found = Suite(tmp_path).parse("a.spec.js", text)
    assert [each.names for each in found] == [("a", "c"), ("a", "c", "e")]


@pytest.mark.parametrize("git", [True, False])
def test_ignored_files_are_left_out(tmp_path, git):
    names = "test_a.py out/test_b.py sub/test_c.py sub/test_d.py node_modules/x/test_e.py a.py"
    write(tmp_path, dict.fromkeys(names.split(), "def test(): ..."))
    write(tmp_path, {".gitignore": "out/\ntest_[cd].py", "sub/.gitignore": "!test_d.py"})
    if git:
        subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert [each.file for each in Suite(tmp_path).tests()] == ["sub/test_d.py", "test_a.py"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_file_may_be_saved_in_any_way(tmp_path, encoding, end):
    (tmp_path / "a.test.js").write_bytes(f"// a{end}it('café', f){end}".encode(encoding))
    [test] = Suite(tmp_path).tests()
    assert (test.name, test.line, said(test)) == ("café", 2, ["a"])


def test_the_cache_gives_the_same_tests_until_a_file_changes(tmp_path):
    write(tmp_path, SOURCES)
    for _ in range(2):
        assert Suite(tmp_path, cache=LocalCache(tmp_path)).tests() == Suite(tmp_path).tests()
    write(tmp_path, {"a.test.ts": "it('new', f)"})
    assert Suite(tmp_path, cache=LocalCache(tmp_path)).tests()[0].name == "new"


def test_a_plugin_adds_a_language(tmp_path):
    class Shell:
        @hookimpl
        def veriplan_languages(self):
            yield Language("sh", (".sh",), lambda f, text: [FoundTest(f, (text,), 1, (1, 1), text)])

    write(tmp_path, {"a.sh": "works"})
    assert Suite(tmp_path).tests() == []
    assert [each.id for each in Suite(tmp_path, Plugins([Shell()])).tests()] == ["a.sh::works"]
