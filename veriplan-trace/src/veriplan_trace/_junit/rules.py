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
