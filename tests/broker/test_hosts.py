from fanlane.model.network import HostDenied
from tests.broker.rig import KEY


async def test_denial_names_the_host_and_the_fix_until_it_is_allowed(rig, lane):
    for _ in range(2):
        status, printed = await lane.sh("curl -sv https://denied.test/")
        assert status != 0
        assert "403 fanlane: denied.test is not allowed" in printed
        assert "fanlane allow RUN A denied.test" in printed
    assert rig.server.seen == []

    await rig.broker.allow("A", "Denied.Test")
    assert await lane.fetch("https://denied.test/") == (200, "hello")
    assert await lane.sh('curl -sS -H "Authorization: Bearer $VENDOR_KEY" https://api.vendor.test/') == (0, "hello")
    assert rig.server.seen[-1].headers["authorization"] == f"Bearer {KEY}"
    await rig.broker.close_lane("A")
    assert rig.events == [HostDenied("A", "denied.test")]
    assert [entry.outcome for entry in lane.log] == ["denied", "denied", "allowed", "allowed"]
