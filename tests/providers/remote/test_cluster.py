import pytest

from tests.providers.remote.jobs import CALL, configure, states
from tests.support.user import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def test_lanes_spread_over_a_cluster_and_a_lost_node_fails_only_its_own(cluster, user, api, store):
    first, second = cluster
    user.commit({"f": "f\n"})
    configure(user, store, "incus", first.options | {"patience": 15}, api.config)
    # Each waits until the test allows it a host.
    gate = "curl -sS -o /dev/null -w '%{http_connect}' https://api.openai.com/v1/models"
    work = f"{CALL} && until [ $({gate}) = 200 ]; do sleep 1; done && echo $FANLANE_LANE > $FANLANE_LANE"
    user.run(*[work] * 4, options=("--credential", "anthropic", "--detach"))
    run = user.wait_for(lambda lanes: all(lane["denied_hosts"] or lane["reason"] for lane in lanes), seconds=400)
    assert states(run) == [("running", "")] * 4
    assert [request.key for request in api.requests] == [api.keys["ANTHROPIC_API_KEY"]] * 4
    instances = first.instances()
    assert sorted(each["location"] for each in instances) == ["n1", "n1", "n2", "n2"]
    assert {device["type"] for each in instances for device in each["expanded_devices"].values()} == {"disk"}
    lost = [lane for lane in "ABCD" if "node n2" in str(user.fanlane("authority", "last", lane, "--json"))]
    kept = [lane for lane in "ABCD" if lane not in lost]

    second.unplug()
    user.wait_for(lambda lanes: [lane["id"] for lane in lanes if lane["state"] == "failed"] == lost, seconds=200)
    for lane in kept:
        user.fanlane("allow", "last", lane, "api.openai.com")
    run = user.wait_for(lambda lanes: [lane["id"] for lane in lanes if lane["state"] == "done"] == kept)
    reasons = [reason for state, reason in states(run) if state == "failed"]
    print(reasons)
    assert len(reasons) == 2 and all("lost its machine, node n2" in reason for reason in reasons)
    for lane in kept:
        user.fanlane("accept", "last", lane)
        assert user.read(lane) == f"{lane}\n"

    eventually(lambda: "OFFLINE" in first.incus("cluster", "list"), "Incus gives the node up")
    assert "The node n2 gets no lane" in " ".join(user.fanlane("doctor", "--provider", "far").split())
    assert states(user.run("echo 1 > f", "echo 2 > f", "echo 3 > f")) == [("done", "")] * 3
