<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="1" time="0.037" timestamp="2026-12-30T05:28:56.454355" hostname="vm"><testcase classname="test_a.TestCart" name="test_works" time="0.001"><failure message="assert 1 == 2">self = &lt;test_a.TestCart object at 0x7ff278bf6590&gt;

    def test_works(self):
&gt;       assert 1 == 2
E       assert 1 == 2

test_a.py:5: AssertionError</failure></testcase></testsuite></testsuites>