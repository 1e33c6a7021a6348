<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="2" skipped="1" tests="5" time="0.051" timestamp="2026-12-25T04:24:04.807652+00:00" hostname="host"><testcase classname="tests.test_cart" name="test_adds" time="0.001" /><testcase classname="tests.test_cart.TestTotal" name="test_rounds" time="0.001"><failure message="assert 2 == 3&#10; +  where 2 = round(2.5)">self = &lt;test_cart.TestTotal object at 0x7fda4ed782f0&gt;

    def test_rounds(self):
&gt;       assert round(2.5) == 3
E       assert 2 == 3
E        +  where 2 = round(2.5)

tests/test_cart.py:10: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestTotal" name="test_label[a - b]" time="0.001"><failure message="AssertionError: assert ':' in 'a - b'">self = &lt;test_cart.TestTotal object at 0x7fda4ed78620&gt;, text = 'a - b'

    @pytest.mark.parametrize("text", ["a - b", "c::d"])
    def test_label(self, text):
&gt;       assert ":" in text
E       AssertionError: assert ':' in 'a - b'

tests/test_cart.py:14: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestTotal" name="test_label[c::d]" time="0.001" /><testcase classname="tests.test_cart" name="test_later" time="0.000"><skipped type="pytest.skip" message="later">/home/user/shop/tests/test_cart.py:17: later</skipped></testcase></testsuite></testsuites>