import asyncio
import os
import signal
import termios
from asyncio.subprocess import PIPE

from tests.providers.backends import on_every_backend


@on_every_backend
async def test_terminal_relays_keys_size_and_status_and_is_restored(bench, backend):
    # gVisor has no /dev/tty.
    keys = "" if backend == "gvisor" else "< /dev/tty"
    script = f"""trap 'stty size' WINCH; trap 'exit 9' INT; tty; stty size; read name {keys}
        echo "$GREETING $name"; while :; do sleep 0.05; done"""
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (31, 91))
    before, screen = termios.tcgetattr(slave), asyncio.StreamReader()
    with open(master, "r+b", 0) as keyboard, open(slave, "rb", 0):
        loop = asyncio.get_running_loop()
        transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(screen), keyboard)
        caller = await bench.start_elsewhere(bench.spec(), script, True, stdin=slave, stdout=slave)
        assert await screen.readuntil(b"31 91\r\n") == b"/dev/pts/0\r\n31 91\r\n"
        keyboard.write("wörld\r".encode())
        await screen.readuntil("hello wörld".encode())
        termios.tcsetwinsize(slave, (40, 100))
        caller.send_signal(signal.SIGWINCH)
        await screen.readuntil(b"40 100")
        keyboard.write(b"\x03")
        assert await caller.wait() == 9
        assert termios.tcgetattr(slave) == before
        transport.close()


@on_every_backend
async def test_terminal_takes_piped_input_to_its_end_and_loses_no_output(bench):
    caller = await bench.start_elsewhere(bench.spec(), "cat > typed; seq 20000; exit 4", True, stdin=PIPE, stdout=PIPE)
    output, _ = await caller.communicate(b"one\nunfinished")
    assert (caller.returncode, (bench.project / "typed").read_text()) == (4, "one\nunfinished")
    assert output.endswith(b"".join(b"%d\r\n" % number for number in range(1, 20001)))
