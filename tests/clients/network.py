"""A listening socket inside a network namespace that has nothing but loopback."""

import shutil
import socket
import subprocess
import sys
import warnings
from contextlib import contextmanager

# Brings loopback up, hands a listener out over its stdin, and keeps the namespace alive until that is closed.
HOLDER = """
import fcntl, socket, struct
SIOCSIFFLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP))
listener, parent = socket.create_server(("127.0.0.1", 0)), socket.socket(fileno=0)
socket.send_fds(parent, [b"."], [listener.fileno()])
parent.recv(1)
"""
WAYS = (
    (["--net"], ["--net"]),
    (["--net", "--map-root-user"], ["--net", "--user", "--preserve-credentials"]),
)


@contextmanager
def isolated_listener():
    """Yield a listener, and the words to put before a command so that it can reach that and nothing else."""
    unshare, nsenter = shutil.which("unshare"), shutil.which("nsenter")
    for making, entering in WAYS if unshare and nsenter else ():
        ours, theirs = socket.socketpair()
        with theirs:
            holder = subprocess.Popen([unshare, *making, sys.executable, "-c", HOLDER], stdin=theirs)
        with holder, ours:
            if descriptors := socket.recv_fds(ours, 1, 1)[1]:
                with socket.socket(fileno=descriptors[0]) as listener:
                    yield listener, [nsenter, "--target", str(holder.pid), *entering]
                return
    warnings.warn("no network namespace can be made here, so the clients share this machine's network", stacklevel=1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener, []
