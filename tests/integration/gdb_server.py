"""A GDB server with OpenOCD's manners, and with faults on request, for the feeder to talk to."""

import re
import socket
import threading
import time
from itertools import groupby

# The program counter comes first in the file, and after 15 others by number. The comment has the
# characters that must be escaped.
DESCRIPTION = {
    "target.xml": '<?xml version="1.0"?><target><!-- <reg name="pc" bitsize="8"/> #$}* -->'
                  '<xi:include href="core.xml"/></target>',
    "core.xml": "<feature><reg bitsize='32' regnum='15' name='pc'/>"
                + '<reg name="r0" bitsize="32" regnum="0"/>'
                + "".join(f'<reg name="r{n}" bitsize="32"/>' for n in range(1, 15))
                + "</feature>",
}


def frame(data):
    """With runs of four to six characters coded."""
    coded = b""
    for byte, run in groupby(data):
        count = len(list(run))
        while count:
            part = min(count, 6)
            coded += bytes([byte, ord("*"), part - 1 + 29] if part > 3 else [byte] * part)
            count -= part
    return b"$%s#%02x" % (coded, sum(coded) % 256)


class GdbServer:
    """Serves one client. As with OpenOCD, connecting halts the core, and only `c` resumes it.

    replies  packets' answers in place of the usual ones, by first letter; b"\\3" is the interrupt
    raw      bytes that are sent in place of a packet's answer, likewise
    noisy    every packet is rejected once, and every answer is damaged once
    delay    seconds that each halt takes
    """

    def __init__(self, pc, features="QStartNoAckMode+;qXfer:features:read+", replies=None,
                 raw=None, noisy=False, delay=0):
        self.pc, self.features, self.noisy, self.delay = pc, features, noisy, delay
        self.replies, self.raw = replies or {}, raw or {}
        self.running, self.has_acks = True, True
        self.halts = []  # their times
        self.packets = []
        self.on_halt = lambda: None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = "127.0.0.1:%d" % self._listener.getsockname()[1]
        self._client, self._last, self._rejected = None, b"", False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def wait(self):
        """For the client to leave."""
        self._thread.join(120)
        assert not self._thread.is_alive()

    def stop_core(self, reply):
        self.running = False
        self._send(reply)

    def _serve(self):
        with self._listener:
            self._client, _ = self._listener.accept()
        self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.running, pending = False, b""
        with self._client:
            try:
                while data := self._client.recv(4096):
                    pending += data
                    while match := re.match(rb"[-+\x03]|\$([^#]*)#(..)", pending):
                        pending = pending[match.end():]
                        self._take(match)
            except ConnectionError:
                pass

    def _take(self, match):
        if match[0] == b"-":
            self._client.sendall(self._last)
        elif match[0] == b"\3":
            self.halts.append(time.monotonic())
            self.running = False
            self.on_halt()
            time.sleep(self.delay)
            self._answer(b"\3")
        elif match[1] is not None:
            assert int(match[2], 16) == sum(match[1]) % 256
            self._rejected = self.noisy and not self._rejected
            self.running |= match[1] == b"c" and not self._rejected
            if self.has_acks and not self.raw.get(b"q") == b"":
                self._client.sendall(b"-" if self._rejected else b"+")
            if not self._rejected:
                self.packets.append(match[1])
                self._answer(match[1])

    def _send(self, reply):
        self._last = frame(reply)
        self._client.sendall(self._last.replace(b"$", b"$!") if self.noisy else self._last)

    def _answer(self, packet):
        if packet[:1] in self.raw:
            self._client.sendall(self.raw[packet[:1]])
        elif packet[:1] in self.replies:
            self._send(self.replies[packet[:1]])
        elif packet != b"c":
            self._send(self._usual_reply(packet))
        elif not self.noisy:
            self._client.sendall(frame(b"O") + frame(b"O" + b"resumed\n".hex().encode())
                                 + b"%oocd_keepalive:00#27")

    def _usual_reply(self, packet):
        pc = self.pc.to_bytes(4, "little").hex().encode()
        if part := re.fullmatch(rb"qXfer:features:read:(.*):(\w+),\w+", packet):
            rest = DESCRIPTION[part[1].decode()].encode()[int(part[2], 16):]
            escaped = re.sub(rb"[#$}*]", lambda each: bytes([0x7d, each[0][0] ^ 0x20]), rest[:100])
            return (b"m" if rest[100:] else b"l") + escaped
        self.has_acks &= packet != b"QStartNoAckMode"
        return {b"qSupported": b"PacketSize=4000;" + self.features.encode(),
                b"QStartNoAckMode": b"OK", b"?": b"S02", b"\3": b"T02", b"pf": pc,
                b"g": b"0" * 8 * 15 + pc + b"xxxxxxxx"}.get(packet, b"")
