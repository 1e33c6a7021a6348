from fanlane.workspace.outside.mocked_hosts import mocked_hosts


def test_hosts_are_those_that_tests_with_a_mocked_connection_name(site):
    site.project("""
        mkdir -p tests/cassettes
        echo "import nock from 'nock'; nock('https://nock.test:8443/v1') // https://comment.test" > a.test.js
        printf 'import httpretty\\nURL = "http://pretty.test"' > tests/a.py
        echo "patch('socket.create_connection'); get('http://patched.test/n')" > test_b.py
        printf 'uri: https://tape.test/a\\nbody: "https://body.test"' > tests/cassettes/a.yaml
        echo "get('https://live.test')" > tests/live.py
        echo "import vcr; get('https://source.test')" | tee shop.py > ../outside.py; ln -s ~/outside.py tests/link.py
    """)
    assert mocked_hosts(site.snapshot()) == ("nock.test", "patched.test", "pretty.test", "tape.test")
