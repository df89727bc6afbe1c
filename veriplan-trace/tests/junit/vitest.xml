<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="1" errors="0" time="0.01041773">
    <testsuite name="login.test.mjs" timestamp="2026-12-25T12:28:45.648Z" tests="5" failures="1" errors="0" skipped="2" time="0.01041773">
        <testcase classname="login.test.mjs" name="login [req: core::Rule 1] &gt; accepts a password [scenario: Usual]" time="0.001286719">
        </testcase>
        <testcase classname="login.test.mjs" name="[req: Rule 2] locks &lt;the&gt; account" time="0.007378641">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ login.test.mjs:5:61
            </failure>
        </testcase>
        <testcase classname="login.test.mjs" name="[req: core::Rule 3] sends mail" time="0">
            <skipped/>
        </testcase>
        <testcase classname="login.test.mjs" name="[req: core::Rule 4] logs out" time="0">
            <skipped/>
        </testcase>
        <testcase classname="login.test.mjs" name="is linked to nothing" time="0.000153006">
        </testcase>
    </testsuite>
</testsuites>
