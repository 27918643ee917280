"""Two hosts on one wire: network namespaces with names and mounts of their own, and a veth pair."""

import contextlib
import subprocess

import mpi
from support import TIMEOUT
from support.jobs import wait_until

ADDRESSES = {"first": "192.0.2.1", "second": "192.0.2.2"}  # reserved for examples by RFC 5737
WIRE = "wire"

# As ssh does, this passes over options, and runs the rest in a shell with a fresh environment.
LOGIN = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
[ "$1" = second ] || exit 255
shift
exec env -i PATH="$PATH" {enter} sh -c "$*"
"""


class Host:
    """Its namespaces last as long as a process in them, which waits for the end of its input."""

    def __init__(self, stack):
        holder = ["unshare", "--net", "--uts", "--mount", "--ipc", "sh", "-c", "echo; exec cat"]
        process = stack.enter_context(
            subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        assert process.stdout.readline(), "unshare failed"
        self.id = process.pid
        self.enter = ["nsenter", f"--target={self.id}", "--net", "--uts", "--mount", "--ipc"]

    def __call__(self, *words):
        return subprocess.check_output([*self.enter, *map(str, words)], text=True, timeout=TIMEOUT)

    def set_up(self, name, table):
        self("hostname", name)
        self("mount", "--bind", table, "/etc/hosts")
        self("mount", "-t", "sysfs", "sysfs", "/sys")  # with this host's interfaces
        self("ip", "address", "add", f"{ADDRESSES[name]}/24", "dev", WIRE)
        for interface in ("lo", WIRE):
            self("ip", "link", "set", interface, "up")

    def is_up(self):
        return "state UP" in self("ip", "link", "show", WIRE)

    def sent_bytes(self):
        return int(self("cat", f"/sys/class/net/{WIRE}/statistics/tx_bytes"))


class Pair:
    def __init__(self, stack, folder):
        self.first, self.second = first, second = Host(stack), Host(stack)
        first("ip", "link", "add", WIRE, "type", "veth", "peer", "name", WIRE, "netns", second.id)
        table = folder / "hosts"
        names = {"localhost": "127.0.0.1", **ADDRESSES}
        table.write_text("".join(f"{address} {name}\n" for name, address in names.items()))
        first.set_up("first", table)
        second.set_up("second", table)
        wait_until(lambda: first.is_up() and second.is_up(), 0.05)
        self.login = folder / "login"
        self.login.write_text(LOGIN.format(enter=" ".join(second.enter)))
        self.login.chmod(0o755)

    def options(self, library, slots):
        """Of mpi.run, for a job that starts on the first host. Ranks fill the `slots` of each."""
        places = ",".join(f"{name}:{count}" for name, count in zip(ADDRESSES, slots, strict=True))
        login = str(self.login)
        # Ranks yield only to those of their own session, so Open MPI must not start another.
        words = {
            "openmpi": [
                *mpi.open_mpi("self,vader,tcp", WIRE),
                *("--mca", "plm_rsh_agent", login, "--leave-session-attached"),
            ],
            "mpich": [*mpi.mpich("self,tcp", WIRE), "-launcher", "ssh", "-launcher-exec", login],
        }[library]
        return mpi.LIBRARIES[library] | {"mpirun": [*self.first.enter, *words, "-host", places]}


@contextlib.contextmanager
def two_hosts(folder):
    with contextlib.ExitStack() as stack:
        yield Pair(stack, folder)
