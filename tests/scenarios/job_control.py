"""An interactive shell on a pseudo-terminal, and what /proc says of the processes in a session."""

import contextlib
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from collections import namedtuple
from pathlib import Path

from harness import wait_for

CTRL_C, CTRL_Z, CTRL_BACKSLASH = "\x03", "\x1a", "\x1c"
PROMPT = "<prompt>"
SHELLS = {
    "bash": ["bash", "--norc", "--noediting", "-i"],
    "dash": ["dash", "-i"],
    "zsh": ["zsh", "-f", "+Z", "-i"],
}

Process = namedtuple("Process", "pid name state parent group session foreground")


def process(pid):
    """Returns None if it has ended."""
    try:
        name, rest = Path(f"/proc/{pid}/stat").read_text().split("(", 1)[1].rsplit(")", 1)
    except OSError:
        return None
    state, parent, group, session, _, foreground = rest.split()[:6]
    numbers = map(int, (parent, group, session, foreground))
    return None if state in "ZX" else Process(int(pid), name, state, *numbers)


def members(session):
    everyone = (process(name) for name in os.listdir("/proc") if name.isdigit())
    return sorted(one for one in everyone if one and one.session == session)


def find(session, name, state=None):
    """Waits for a process of that name, and in that state."""

    def matches():
        return [one for one in members(session) if one.name == name and state in (None, one.state)]

    return wait_for(matches)[0]


def end_session(leader):
    """Ends what a test has left in the session that it started."""
    for one in members(leader.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(one.pid, signal.SIGKILL)
    leader.wait()


class Session:
    """A command that leads a session, with a terminal of its own."""

    def __init__(self, kymo, command, env=None):
        self.master, slave = os.openpty()
        modes = termios.tcgetattr(slave)
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(slave, termios.TCSANOW, modes)
        self.unread = ""
        self.leader = subprocess.Popen(
            command,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **kymo.options(env, **dict.fromkeys(("stdin", "stdout", "stderr"), slave)),
        )
        self.slave = slave

    def __enter__(self):
        return self

    def __exit__(self, *_):
        end_session(self.leader)
        os.close(self.slave)
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def resize(self, lines, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def press(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        """Waits for output that matches, and returns all up to the end of the match."""
        deadline = time.monotonic() + 20
        while not (match := re.search(pattern, self.unread)):
            left = deadline - time.monotonic()
            assert left > 0, f"never saw {pattern!r} in {self.unread!r}: {members(self.leader.pid)}"
            if select.select([self.master], [], [], left)[0]:
                self.unread += os.read(self.master, 4096).decode().replace("\r", "")
        seen, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return seen

    def find(self, name, state=None):
        return find(self.leader.pid, name, state)


class Shell(Session):
    """In what is typed, {run} stands for `prefix`, which is empty for a program that runs alone."""

    def __init__(self, kymo, name, prefix):
        super().__init__(kymo, SHELLS[name], {"PS1": PROMPT, "TERM": "dumb"})
        self.prefix = " ".join(prefix)
        self.prompt()

    def type(self, line):
        self.press(line.replace("{run}", self.prefix) + "\n")

    def prompt(self):
        return self.expect(PROMPT)

    def run(self, line):
        self.type(line)
        return self.prompt()

    def status(self):
        """Waits for the prompt, and returns $?."""
        self.prompt()
        return int(re.search(r"status=(\d+)", self.run("echo status=$?"))[1])
