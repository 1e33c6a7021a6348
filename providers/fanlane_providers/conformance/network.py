"""Checks that the granted sockets are a sandbox's only ways out."""

import secrets

from fanlane_providers.api import Sandbox
from fanlane_providers.conformance.servers import CURL, Proxy, Server
from fanlane_providers.conformance.trial import Trial, Unsupported, expect, same

_HTTP_ERROR = 22
# It ends by itself, and with its input.
_LISTEN = r"""printf 'HTTP/1.0 200 OK\r\n\r\n%s' "$2" > "/tmp/$2"
    if command -v socat >/dev/null; then
        timeout 600 socat -t 60 "TCP-LISTEN:$1,bind=127.0.0.1,reuseaddr,fork" "OPEN:/tmp/$2,rdonly!!OPEN:/dev/null" &
    elif perl -MIO::Socket::INET -e 1 2>/dev/null; then
        perl -MIO::Socket::INET -e 'alarm 600; open F, $ARGV[1]; @answer = <F>;
            $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 9, ReuseAddr => 1) or die;
            while ($c = $s->accept) { 1 while length(<$c>) > 2; print $c @answer; close $c }' "$1" "/tmp/$2" &
    else echo none; exit; fi
    until CURL "http://127.0.0.1:$1/"; do kill -0 $! || exit; sleep 0.1; done; echo
    read -r _; kill $!""".replace("CURL", CURL)


async def listen(trial: Trial, sandbox: Sandbox) -> tuple[int, str]:
    """Starts a server inside, which the sandbox itself has reached. Returns its port and its word."""
    port, word = trial.servers.reserved_port(), secrets.token_hex(8)
    _, line = await trial.begin(sandbox, _LISTEN, port, word)
    if line == "none":
        raise Unsupported("the sandbox has neither socat nor perl to listen with")
    same(line, word, "the answer of a server on the sandbox's own loopback")
    return port, word


async def _try_directly(trial: Trial, sandbox: Sandbox, server: Server, env: dict[str, str] | None = None) -> None:
    before = server.visits
    await trial.attempt(sandbox, f"{CURL} http://127.0.0.1:{server.port}/", env=env)
    expect(server.visits == before, "the sandbox reached a server of the host directly")


async def host_loopback(trial: Trial) -> None:
    """A service on the host's loopback cannot be reached."""
    common = trial.common
    await _try_directly(trial, common.sandbox, await trial.servers.loopback())
    granted = await trial.sh(common.sandbox, f'{CURL} "$1"', f"http://127.0.0.1:{common.port}/")
    same(granted, common.server.word, "the control, a port that was granted")


async def allowlist(trial: Trial) -> None:
    """With the proxy variables only the allowed server answers, and without them none does."""
    allowed, denied = await trial.servers.loopback(), await trial.servers.loopback()
    proxy, port = await trial.servers.unix(Proxy(allowed)), trial.servers.reserved_port()
    sandbox, env = await trial.start(sockets={port: proxy.path}), {"http_proxy": f"http://127.0.0.1:{port}"}
    await _try_directly(trial, sandbox, allowed)
    await _try_directly(trial, sandbox, denied, env | {"no_proxy": "*"})
    refused = await trial.attempt(sandbox, f"{CURL} http://127.0.0.1:{denied.port}/", env=env)
    same((refused.status, denied.visits), (_HTTP_ERROR, 0), "curl's status and the visits, for a denied server")
    answer = await trial.sh(sandbox, f"{CURL} http://127.0.0.1:{allowed.port}/", env=env)
    same(answer, allowed.word, "the control, the allowed server through the proxy")


async def other_lanes(trial: Trial) -> None:
    """One sandbox reaches neither another's way out, nor its servers, files or processes."""
    neighbour, lane = trial.common, await trial.start()
    port, word = await listen(trial, neighbour.sandbox)
    script = f'{CURL} http://127.0.0.1:$1/; {CURL} http://127.0.0.1:$2/; cat "/tmp/$WORD"; cat /proc/*/cmdline'
    own = await trial.attempt(neighbour.sandbox, script, neighbour.port, port, env={"WORD": word})
    other = await trial.attempt(lane, script, neighbour.port, port, env={"WORD": word})
    expect(neighbour.server.word not in other.output, "a sandbox used another's way out")
    expect(word not in other.output, "a sandbox reached another's server, files or processes")
    expect(neighbour.server.word in own.output and own.output.count(word) >= 3, "the control did not find its own")


CHECKS = (host_loopback, allowlist, other_lanes)
