<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="adds" time="0.001802" classname="test"/>
	<testsuite name="total" time="0.002363" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="host">
		<testcase name="rounds" time="0.001537" classname="test" failure="2 == 3">
			<failure type="testCodeFailure" message="2 == 3">
Error [ERR_TEST_FAILURE]: 2 == 3
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 2 == 3
      at TestContext.&lt;anonymous> (/home/user/shop/cart.test.js:9:12)
      at Test.runInAsyncScope (node:async_hooks:214:14)
      at Test.run (node:internal/test_runner/test:1047:25)
      at Test.start (node:internal/test_runner/test:944:17)
      at node:internal/test_runner/test:1440:71
      at node:internal/per_context/primordials:466:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:435:3)
      at node:internal/per_context/primordials:466:9
      at Array.map (&lt;anonymous>) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 2,
    expected: 3,
    operator: '==',
    diff: 'simple'
  }
}
			</failure>
		</testcase>
		<testcase name="sums" time="0.000265" classname="test"/>
	</testsuite>
	<testcase name="later" time="0.000104" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testcase name="taxes" time="0.001861" classname="test"/>
	<!-- tests 5 -->
	<!-- suites 1 -->
	<!-- pass 3 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 396.512686 -->
</testsuites>
