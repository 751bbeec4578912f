"""A pseudo-terminal, for what programs do only when a person is watching."""

import fcntl
import os
import re
import termios

from .process import wait_until


class Terminal:
    """Use it in a `with`, and give `options` to Lab.start()."""

    def __init__(self):
        self._master, self._slave = os.openpty()
        os.set_blocking(self._master, False)
        self._shown = b""
        self.options = dict(stdin=self._slave, stdout=self._slave, stderr=self._slave,
                            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._slave)
        os.close(self._master)

    @property
    def text(self):
        """All that was written to it so far."""
        try:
            while more := os.read(self._master, 65536):
                self._shown += more
        except BlockingIOError:
            pass
        return self._shown.decode(errors="backslashreplace")

    @property
    def lines(self):
        """What is left on the screen, given that a line is only ever erased as a whole."""
        rows = self.text.split("\r\n")
        return [row.rpartition("\r")[2].replace("\x1b[K", "") for row in rows]

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def wait_for(self, pattern, times=1):
        return wait_until(lambda: re.findall(pattern, self.text)[times - 1:],
                          f"{pattern!r} on the terminal")[0]

    def type(self, text):
        os.write(self._master, text.encode())
