<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.029685" disabled="0" errors="0" tests="5" failures="3" skipped="2" hostname="vm">
		<testcase name="works" time="0.012584" classname="test" file="/work/node/a.test.mjs" failure="1 == 2">
			<failure type="testCodeFailure" message="1 == 2">
Error [ERR_TEST_FAILURE]: 1 == 2
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 1 == 2
      at TestContext.&lt;anonymous> (file:///work/node/a.test.mjs:6:12)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.start (node:internal/test_runner/test:1177:17)
      at node:internal/test_runner/test:1769:71
      at node:internal/per_context/primordials:466:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:435:3)
      at node:internal/per_context/primordials:466:9
      at Array.map (&lt;anonymous>) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: '==',
    diff: 'simple'
  }
}
			</failure>
		</testcase>
		<testcase name="issue #1 # SKIP \ no" time="0.006613" classname="test" file="/work/node/a.test.mjs"/>
		<testsuite name="deep" time="0.000827" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="vm">
			<testcase name="works" time="0.000392" classname="test" file="/work/node/a.test.mjs" failure="boom">
				<failure type="testCodeFailure" message="boom">
Error [ERR_TEST_FAILURE]: boom
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: RangeError: boom
      at boom (file:///work/node/lib.mjs:1:35)
      at TestContext.&lt;anonymous> (file:///work/node/a.test.mjs:10:25)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.start (node:internal/test_runner/test:1177:17)
      at node:internal/test_runner/test:1769:71
      at node:internal/per_context/primordials:466:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:435:3)
      at node:internal/per_context/primordials:466:9
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="later" time="0.000338" classname="test" file="/work/node/a.test.mjs">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="some day" time="0.000347" classname="test" file="/work/node/a.test.mjs" failure="not yet">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="not yet">
[Error [ERR_TEST_FAILURE]: not yet] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: not yet
      at TestContext.&lt;anonymous> (file:///work/node/a.test.mjs:13:48)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:897:18)
      at Test.postRun (node:internal/test_runner/test:1447:19)
      at Test.run (node:internal/test_runner/test:1372:12)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:897:7)
}
			</failure>
		</testcase>
	</testsuite>
	<testcase name="works" time="0.013117" classname="test" file="/work/node/a.test.mjs" failure="Expected values to be strictly deep-equal:&#10;+ actual - expected&#10;&#10;  [&#10;+   1&#10;-   2&#10;  ]&#10;">
		<failure type="testCodeFailure" message="Expected values to be strictly deep-equal:&#10;+ actual - expected&#10;&#10;  [&#10;+   1&#10;-   2&#10;  ]">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly deep-equal:
+ actual - expected

  [
+   1
-   2
  ]
] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
  + actual - expected
  
    [
  +   1
  -   2
    ]
  
      at TestContext.&lt;anonymous> (file:///work/node/a.test.mjs:15:30)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:897:18)
      at Suite.postRun (node:internal/test_runner/test:1447:19)
      at Suite.run (node:internal/test_runner/test:1786:10)
      at async startSubtestAfterBootstrap (node:internal/test_runner/harness:385:3) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: [ 1 ],
    expected: [ 2 ],
    operator: 'deepStrictEqual',
    diff: 'simple'
  }
}
		</failure>
	</testcase>
	<testsuite name="parent" time="0.002017" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="child" time="0.000744" classname="test" file="/work/node/a.test.mjs"/>
	</testsuite>
	<testcase name="works" time="0.006357" classname="test" file="/work/node/b.test.mjs" failure="other">
		<failure type="testCodeFailure" message="other">
[Error [ERR_TEST_FAILURE]: other] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: other
      at TestContext.&lt;anonymous> (file:///work/node/b.test.mjs:2:29)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.start (node:internal/test_runner/test:1177:17)
      at startSubtestAfterBootstrap (node:internal/test_runner/harness:385:17)
}
		</failure>
	</testcase>
	<testcase name="good" time="0.002524" classname="test" file="/work/node/b.test.mjs"/>
	<testsuite name="hooked" time="0.000573" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="vm">
		<testcase name="one" time="0.000000" classname="test" file="/work/node/b.test.mjs" failure="test did not finish before its parent and was cancelled">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<testcase name="broken.test.mjs" time="0.391984" classname="test" file="/work/node/broken.test.mjs" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<!-- tests 12 -->
	<!-- suites 3 -->
	<!-- pass 3 -->
	<!-- fail 6 -->
	<!-- cancelled 1 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 1587.638277 -->
</testsuites>
