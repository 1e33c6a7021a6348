<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="1" errors="0" time="0.012643197">
    <testsuite name="cart.test.js" timestamp="2026-12-25T04:24:12.948Z" hostname="host" tests="4" failures="1" errors="0" skipped="1" time="0.008988076">
        <testcase classname="cart.test.js" name="adds" time="0.001377034">
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; rounds" time="0.00555182">
            <failure message="2 == 3" type="AssertionError">
AssertionError: 2 == 3

- Expected
+ Received

- 3
+ 2

 ❯ cart.test.js:9:12
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; sums" time="0.00043598">
        </testcase>
        <testcase classname="cart.test.js" name="later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="tax.test.js" timestamp="2026-12-25T04:24:12.953Z" hostname="host" tests="1" failures="0" errors="0" skipped="0" time="0.003655121">
        <testcase classname="tax.test.js" name="taxes" time="0.001936528">
        </testcase>
    </testsuite>
</testsuites>
