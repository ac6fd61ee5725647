"""Runs a private Ray head and some worker nodes as separate processes, for tests and benchmarks.

It prints one line of JSON with the cluster's address and the driver's environment. Each line of its
input then names a node to kill, and at the end of its input it kills them all.
"""

import argparse
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "crates/chef-x86/src/cluster/python"))
import private

START_SECONDS = 120
NODE_MEMORY = 8 << 30
OBJECT_STORE_BYTES = 400 << 20
# Ray's defaults take half a minute to miss a node.
HEALTH_CHECKS = {
    "health_check_initial_delay_ms": 1000,
    "health_check_period_ms": 1000,
    "health_check_failure_threshold": 3,
}
OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def free_port() -> int:
    with socket.create_server((private.ADDRESS, 0)) as server:
        return int(server.getsockname()[1])


def kill(process: int) -> None:
    """With all its descendants at once, as the loss of a machine would."""
    family, children = [process], dict[int, list[int]]()
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parent = int(status.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(status.parent.name))
    for member in family:
        family += children.get(member, [])
    for member in family:
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


class Cluster:
    def __init__(self, folder: Path, sockets: Path) -> None:
        self.folder, self.sockets = folder, sockets
        self.address = f"{private.ADDRESS}:{free_port()}"
        self.settings = private.environment(sockets)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, options: list[str], prefix: list[str], own: dict[str, str]) -> None:
        command = [
            *prefix,
            sys.executable,
            str(Path(__file__).with_name("start_ray.py")),
            "--block",
        ]
        command += [f"--node-name={name}", f"--node-ip-address={private.ADDRESS}", *options]
        command += [f"--object-store-memory={OBJECT_STORE_BYTES}", "--num-gpus=0"]
        command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        cache = {"CHEF_X86_CACHE": str(self.folder / name), "PYTHONUNBUFFERED": "1"}
        with open(self.folder / f"{name}.log", "w") as log:
            self.processes[name] = subprocess.Popen(
                command,
                env=os.environ | self.settings | cache | own,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        # Nodes that start together race for the names of their sockets.
        deadline, output = time.monotonic() + START_SECONDS, self.folder / f"{name}.log"
        while "Ray runtime started" not in output.read_text():
            if self.processes[name].poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the node {name} has not started:\n{output.read_text()}")
            time.sleep(0.05)

    def start_head(self) -> None:
        options = ["--head", f"--port={self.address.rpartition(':')[2]}", "--num-cpus=0"]
        options += ["--include-dashboard=false", "--disable-usage-stats", "--no-monitor"]
        options += [f"--temp-dir={self.sockets}", f"--system-config={json.dumps(HEALTH_CHECKS)}"]
        self.start("head", options, [], {})

    def start_node(self, name: str, variables: dict[str, str], hidden: list[str]) -> None:
        """It has one CPU, and no compiler or other program on its path."""
        mounts = "".join(f"mount -t tmpfs none {shlex.quote(path)} && " for path in hidden)
        prefix = ["sh", "-c", f'{mounts}PATH=/nonexistent exec "$@"', "sh"]
        options = [f"--address={self.address}", "--num-cpus=1", f"--memory={NODE_MEMORY}"]
        self.start(name, options, OWN_MOUNTS * bool(hidden) + prefix, variables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for each node's cache and log")
    parser.add_argument("nodes", nargs="+", metavar="NAME[,VARIABLE=VALUE...]")
    parser.add_argument("--hide", action="append", default=[], help="a folder that nodes lack")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    trial = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", arguments.folder]
    can_hide = subprocess.run(trial, capture_output=True).returncode == 0
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as ray:
        cluster = Cluster(arguments.folder.resolve(), Path(ray))
        try:
            cluster.start_head()
            for name, *variables in (node.split(",") for node in arguments.nodes):
                own = dict(variable.split("=", 1) for variable in variables)
                cluster.start_node(name, own, arguments.hide if can_hide else [])
            settings = {name: value for name, value in cluster.settings.items() if "RAY" in name}
            settings["CHEF_X86_RAY_PYTHON"] = sys.executable
            ready = {"address": cluster.address, "environment": settings, "hides": can_hide}
            print(json.dumps(ready), flush=True)
            for line in sys.stdin:
                kill(cluster.processes[line.strip()].pid)
        finally:
            for process in cluster.processes.values():
                kill(process.pid)
                process.wait()


if __name__ == "__main__":
    main()
