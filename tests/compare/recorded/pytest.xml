<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="2" skipped="1" tests="5" time="0.048" timestamp="2026-12-25T04:24:04.426421+00:00" hostname="host"><testcase classname="tests.test_cart" name="test_adds" file="tests/test_cart.py" line="3" time="0.000" /><testcase classname="tests.test_cart.TestTotal" name="test_rounds" file="tests/test_cart.py" line="8" time="0.001"><failure message="assert 2 == 3&#10; +  where 2 = round(2.5)">self = &lt;test_cart.TestTotal object at 0x7f0adbb311c0&gt;

    def test_rounds(self):
&gt;       assert round(2.5) == 3
E       assert 2 == 3
E        +  where 2 = round(2.5)

tests/test_cart.py:10: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestTotal" name="test_label[a - b]" file="tests/test_cart.py" line="11" time="0.001"><failure message="AssertionError: assert ':' in 'a - b'">self = &lt;test_cart.TestTotal object at 0x7f0adbb31520&gt;, text = 'a - b'

    @pytest.mark.parametrize("text", ["a - b", "c::d"])
    def test_label(self, text):
&gt;       assert ":" in text
E       AssertionError: assert ':' in 'a - b'

tests/test_cart.py:14: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestTotal" name="test_label[c::d]" file="tests/test_cart.py" line="11" time="0.000" /><testcase classname="tests.test_cart" name="test_later" file="tests/test_cart.py" line="16" time="0.000"><skipped type="pytest.skip" message="later">/home/user/shop/tests/test_cart.py:17: later</skipped></testcase></testsuite></testsuites>