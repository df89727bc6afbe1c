"""What can be wrong with a link that is read without a run."""

from veriplan import Rule

RULES = (
    Rule(
        code="missing-link",
        severity="warning",
        cause="The links file names a test that does not exist.",
        reason="Its requirement stays `needs-test`, whatever its other tests do.",
        fix="Write the test's new name, which is offered, or use `veriplan link --remove`.",
        place="other",
        bad="The file links `test_login`, which was renamed to `test_log_in`.",
        good="The file links `test_log_in`.",
    ),
    Rule(
        code="reworded-link",
        severity="warning",
        cause="A requirement's wording is not the one for which its links were confirmed.",
        reason="Tests that fitted the old words may not check the new ones.",
        fix="Read the tests again, then run `veriplan link --confirm REQUIREMENT`.",
        place="other",
        bad="The requirement gained a sentence after it was linked.",
        good="The links were confirmed after the edit.",
    ),
    Rule(
        code="stray-link",
        severity="warning",
        cause="A `req:` comment is neither above a test or a group, nor inside a test.",
        reason="It looks like a link, but no test's result would count.",
        fix="Move the comment to the test.",
        place="other",
        bad="`// req: auth::Log in` stands above an import.",
        good="It stands above `describe(...)` or `it(...)`.",
    ),
)
