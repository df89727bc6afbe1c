<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="0.475">
  <testsuite name="login [req: core::Rule 1]" errors="0" failures="1" skipped="1" timestamp="2026-12-25T12:28:44" time="0.315" tests="4">
    <testcase classname="login [req: core::Rule 1] accepts a password [scenario: Usual]" name="login [req: core::Rule 1] accepts a password [scenario: Usual]" time="0.004">
    </testcase>
    <testcase classname=" [req: Rule 2] locks &lt;the&gt; account" name=" [req: Rule 2] locks &lt;the&gt; account" time="0.003">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
</failure>
    </testcase>
    <testcase classname=" [req: core::Rule 3] sends mail" name=" [req: core::Rule 3] sends mail" time="0">
      <skipped/>
    </testcase>
    <testcase classname=" [req: core::Rule 4] logs out" name=" [req: core::Rule 4] logs out" time="0">
    </testcase>
    <testcase classname=" is linked to nothing" name=" is linked to nothing" time="0">
    </testcase>
  </testsuite>
</testsuites>