"""Two private network namespaces, joined by a link that loses packets. It needs `ip`, not netem."""

import fcntl
import os
import random
import select
import signal
import struct
import subprocess
import sys
from contextlib import contextmanager

_TUNSETIFF, _TUN_WITHOUT_HEADER = 0x400454CA, 0x1001
_MARK = "WRENCH_TOOLS_IN_NAMESPACE"


def enter_a_namespace():
    """Start this program again, in a network namespace of its own."""
    if _MARK not in os.environ:
        as_root = ["--map-root-user"] * bool(os.geteuid())
        command = ["unshare", "--net", *as_root, sys.executable, *sys.argv]
        os.execvpe("unshare", command, os.environ | {_MARK: "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


@contextmanager
def far_side(loss):
    """Yield the words that run a command in the other namespace."""
    ends = [_tunnel("near"), _tunnel("far")]
    command = ["unshare", "--net", "sh", "-c", "echo; read _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        keeper.stdout.readline()
        there = ["nsenter", "--target", str(keeper.pid), "--net"]
        subprocess.run(["ip", "link", "set", "far", "netns", str(keeper.pid)], check=True)
        for prefix, name, host in (([], "near", 1), (there, "far", 2)):
            script = (
                f"ip link set lo up; ip address add 192.0.2.{host}/24 dev {name};"
                f"ip link set {name} multicast on up; ip route add default dev {name}"
            )
            subprocess.run([*prefix, "sh", "-ec", script], check=True)
        if not (carrier := os.fork()):
            _carry(ends, loss)
        try:
            yield there
        finally:
            os.kill(carrier, signal.SIGKILL)


def _tunnel(name):
    end = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(end, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TUN_WITHOUT_HEADER))
    return end


def _carry(ends, loss):
    chance, other = random.Random(0).random, dict(zip(ends, reversed(ends), strict=True))
    try:
        while True:
            for end in select.select(ends, [], [])[0]:
                packet = os.read(end, 2048)
                if chance() >= loss:
                    os.write(other[end], packet)
    finally:
        os._exit(1)
