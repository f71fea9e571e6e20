<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.261" tests="7" errors="1" skipped="2" failures="2">
  <properties>
  </properties>
  <testcase name="elsewhere" classname="shop.CartTest" time="0">
    <skipped message="Assumption failed: assumption is not true" type="org.opentest4j.TestAbortedException">org.opentest4j.TestAbortedException: Assumption failed: assumption is not true
	at shop.CartTest.elsewhere(CartTest.java:12)
</skipped>
  </testcase>
  <testcase name="good" classname="shop.CartTest" time="0"/>
  <testcase name="later" classname="shop.CartTest" time="0">
    <skipped message="void shop.CartTest.later() is @Disabled"/>
  </testcase>
  <testcase name="works{TestInfo}" classname="shop.CartTest" time="0.008">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
	at shop.CartTest.works(CartTest.java:9)
]]></failure>
  </testcase>
  <testcase name="isSmall{int}[1]" classname="shop.CartTest" time="0.044"/>
  <testcase name="isSmall{int}[2]" classname="shop.CartTest" time="0.004">
    <failure message="expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <true> but was: <false>
	at shop.CartTest.isSmall(CartTest.java:13)
]]></failure>
  </testcase>
  <testcase name="fails" classname="shop.CartTest$Deep" time="0.005">
    <error message="boom" type="java.lang.IllegalStateException">java.lang.IllegalStateException: boom
	at shop.CartTest$Deep.fails(CartTest.java:15)
</error>
  </testcase>
</testsuite>