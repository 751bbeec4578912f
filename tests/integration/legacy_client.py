"""A program's side of Arm's annotation protocol. The tests' small programs import all of it."""

import ctypes
import os
import socket
import struct
import sys
import threading
import time

PARENT, DATA = "\0streamline-annotate-parent", "\0streamline-annotate"
PARENT_PORT, DATA_PORT = 8082, 8083


def now():
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


def packed(*numbers):
    out = bytearray()
    for number in numbers:
        while not -64 <= number < 64:
            out.append(number & 0x7f | 0x80)
            number >>= 7
        out.append(number & 0x7f)
    return bytes(out)


def handshake(version=5, tid=None, pid=None, shared=False):
    return b"ANNOTATE %d\n" % version + struct.pack(
        "<IIB", tid or threading.get_native_id(), pid or os.getpid(), shared)


def message(kind, body):
    return struct.pack("<BI", kind, len(body)) + body


def marker(words, at=None):
    return message(6, packed(at or now()) + words.encode())


def text(channel, words):
    return message(1, packed(now(), channel) + words.encode())


def visual(caption, image):
    return message(5, packed(now()) + caption.encode() + b"\0" + image)


def counter(number, title, name, states=()):
    kind, display = (3, 1) if states else (2, 4)
    return message(8, packed(number, 0, kind, display, 1, 1, 1, 0, 0, 0, len(states), 1) + bytes(4)
                   + b"".join(state.encode() + b"\0\xff\0\0\x1b" for state in states)
                   + f"{title}\0{name}\0\0".encode())


def value(number, amount):
    return message(9, packed(now(), 0, number, amount))


def activity(number, state, tid):
    return message(10, packed(now(), 0, number, state, tid))


def connect(place=DATA):
    """To an abstract name, or to a host and a port."""
    if not isinstance(place, str):
        return socket.create_connection(place)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(place)
    return connection


def speak(*messages, place=DATA, **claims):
    connection = connect(place)
    connection.sendall(handshake(**claims) + b"".join(messages))
    return connection


def say(*words):
    os.write(1, " ".join(map(str, words)).encode() + b"\n")


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


class Library:
    """The life cycle of Arm's library, for one annotating thread. It prints each change."""

    def __init__(self, parent=PARENT, data=DATA):
        self.places = parent, data
        self.data = None
        self.captures = 0
        self.failed = threading.Event()
        self.settled = threading.Event()
        threading.Thread(target=self.run, daemon=True).start()
        self.settled.wait()

    def run(self):
        ctypes.CDLL(None).prctl(15, b"gator-annotate")  # PR_SET_NAME
        parents = 0
        while True:
            try:
                parent = connect(self.places[0])
            except OSError:
                self.settled.set()
                time.sleep(0.05)
                continue
            parents += 1
            say("parent", parents)
            with parent:
                self.capture()
                while self.is_woken(parent):
                    self.capture()

    @staticmethod
    def is_woken(parent):
        try:
            return parent.recv(1)
        except OSError:
            return False

    def capture(self):
        try:
            self.data = speak(counter(1, "Own", "Level"), place=self.places[1], tid=os.getpid())
        except OSError:
            self.settled.set()
            return
        self.captures += 1
        say("capturing", self.captures)
        self.settled.set()
        self.failed.wait()
        self.failed.clear()
        say("idle", self.captures)

    def send(self, *messages):
        try:
            if self.data:
                self.data.sendall(b"".join(messages))
        except OSError:
            self.data = None
            self.failed.set()

    def obey(self):
        """Marks each line of its input. A child does so for one that says fork."""
        for line in sys.stdin:
            line = line.strip()
            if line.startswith("fork") and not os.fork():
                speak(marker(line), value(1, 7))
                os._exit(0)
            elif line.startswith("fork"):
                say("child", os.wait()[0])
            else:
                self.send(marker(line))
            say("did", line)
