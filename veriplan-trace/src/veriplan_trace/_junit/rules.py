"""What can be amiss in a JUnit file that is read."""

from veriplan import Rule

INCOMPLETE = Rule(
    code="incomplete-run",
    severity="warning",
    cause="A JUnit file shows a file that did not load, a failed hook, or counts that are off.",
    reason="Some linked tests may not have run, or failed where the file does not show it.",
    fix="Fix that, and run the tests again.",
    place="other",
    bad="A test file imports a module that is gone.",
    good="Every test file loads.",
)
UNLINKED = Rule(
    code="no-link",
    severity="warning",
    cause="No case in a JUnit file is linked to a requirement.",
    reason="The file then proves nothing, which is seldom what was meant.",
    fix="Put `[req: capability::Title]` in a test's name, or run `veriplan link`.",
    place="other",
    bad='A test is named "logs in".',
    good='The test is named "[req: auth::Log in] logs in".',
)
AMBIGUOUS = Rule(
    code="ambiguous-link",
    severity="warning",
    cause="A name fits two tests, or a failed case may come from a linked test.",
    reason="A guess could give one test's pass to another, so the requirement is `needs-test`.",
    fix="Rename one of the tests, or have the runner write each case's file.",
    place="other",
    bad='Two files have `it("works")`, and the JUnit file names no file.',
    good="Each case in the JUnit file has a `file` attribute.",
)
