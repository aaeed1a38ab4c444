"""Runs kymo on a pseudo-terminal, and reads the screen through a terminal emulator."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte

ENTER, BACKSPACE, ESCAPE, CLEAR = "\r", "\x7f", "\x1b", "\x15"
UP, DOWN, RIGHT, LEFT, END = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[4~"


class Terminal:
    """The emulator is of the Linux console, which is therefore the default TERM."""

    def __init__(self, kymo, *arguments, env=None, size=(24, 80)):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(size[1], size[0])
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(*size)
        self.found_modes = termios.tcgetattr(self.slave)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = subprocess.Popen(
            [kymo.binary, *arguments],
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **kymo.options({"TERM": "linux"} | (env or {}), **streams),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def resize(self, lines, columns):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def read(self, seconds):
        while select.select([self.master], [], [], seconds)[0]:
            data = os.read(self.master, 1 << 16)
            self.output += data
            self.stream.feed(data)
            seconds = 0.002

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    @property
    def text(self):
        return "\n".join(self.lines)

    def until(self, condition):
        """Waits for some text to show, or for a function to hold."""
        deadline = time.monotonic() + 30
        while not (condition in self.text if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, f"never saw {condition!r} in:\n{self.text}"
            self.read(0.02)

    def press(self, keys, until=None):
        os.write(self.master, keys.encode())
        if until:
            self.until(until)

    def finish(self):
        """Waits for the end, and returns the status."""
        self.until(lambda: self.process.poll() is not None)
        self.read(0)
        return self.process.returncode

    def is_restored(self):
        return termios.tcgetattr(self.slave) == self.found_modes and not self.screen.cursor.hidden
