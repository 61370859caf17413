"""Three NATS servers and their workers, as processes on loopback."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from common import CACHE, GoSide, json_lines, run

ROOT = Path(__file__).parent.parent
SERVERS, SHARDS, COPIES = 3, 4, 2
Process = subprocess.Popen[str]


def install_server() -> Path:
    """Installs the version of nats-server that the tests embed."""
    module = "github.com/nats-io/nats-server/v2"
    listing = ["go", "list", "-m", "-f", "{{.Version}}", module]
    version = subprocess.check_output(listing, cwd=ROOT, text=True).strip()
    install = ["go", "install", f"{module}@{version}"]
    subprocess.run(install, env=os.environ | {"GOBIN": str(CACHE / "bin")}, check=True)
    return CACHE / "bin" / "nats-server"


def free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [f"127.0.0.1:{s.getsockname()[1]}" for s in sockets]


def wait_for(what: str, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


def cpu_seconds(process: Process) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Rig:
    """Starts and kills processes by name: n0 to n2 are servers, and w0-0 to w3-1 workers."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.server = folder, install_server()
        self.addresses = free_addresses(2 * SERVERS)
        self.hosts = ",".join(self.addresses[:SERVERS])
        self.env = {name: value for name, value in os.environ.items() if name[:5] != "NATS_"}
        self.env |= {"NATS_USER": "flymem", "NATS_PASSWORD": "p" + secrets.token_hex(16)}
        self.processes: dict[str, Process] = {}
        self.collection = ""
        self.servers = [f"n{i}" for i in range(SERVERS)]
        self.workers = [f"w{shard}-{copy}" for shard in range(SHARDS) for copy in range(COPIES)]

    @property
    def address(self) -> str:
        return f"nats://{self.hosts}/{self.collection}"

    def store(self, worker: str) -> Path:
        return self.folder / self.collection / worker / "shard.fly"

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def start(self, *names: str) -> None:
        """Returns once they are all ready."""
        for name in names:
            env = self.env
            command: list[str | Path]
            if name in self.servers:
                i, password = self.servers.index(name), env["NATS_PASSWORD"]
                routes = [f"nats://peer:{password}@{peer}" for peer in self.addresses[SERVERS:]]
                env = env | {
                    "NATS_NAME": name,
                    "NATS_DIR": json.dumps(str(self.folder / name)),
                    "NATS_LISTEN": self.addresses[i],
                    "NATS_PEER": self.addresses[SERVERS + i],
                    "NATS_ROUTES": f"[{','.join(routes)}]",
                }
                command = [self.server, "-c", ROOT / "cluster" / "nats-server.conf"]
            else:
                command = [CACHE / "flymem", "cluster", "worker", self.address]
                command += [self.store(name).parent, "--shard", name[1]]
            with self.log(name).open("w") as log:
                self.processes[name] = subprocess.Popen(command, env=env, stderr=log, text=True)
        wait_for(f"starting {names}", lambda: all(self.is_ready(name) for name in names))

    def is_ready(self, name: str) -> bool:
        log = self.log(name).read_text()
        if self.processes[name].poll() is not None:
            raise ChildProcessError(f"{name} has ended:\n{log}")
        return "Server is ready" in log or "msg=serving" in log

    def kill(self, *names: str) -> None:
        for name in names:
            self.processes[name].kill()
        for name in names:
            self.processes.pop(name).wait()

    def create(self, name: str, metric: str = "l2") -> None:
        """Turns to a new collection, which has no workers."""
        self.kill(*(worker for worker in self.workers if worker in self.processes))
        self.collection = name
        self.flymem("cluster", "create", self.address, "--shards", str(SHARDS), "--metric", metric)

    def run(self, program: str, *args: str | Path) -> list[dict[str, Any]]:
        return json_lines(run(program, *args, env=self.env))

    def flymem(self, *args: str | Path) -> list[dict[str, Any]]:
        return self.run("flymem", "--json", *args)

    def job(self, name: str, *args: str | Path) -> GoSide:
        process = self.processes[name] = GoSide("cluster", *args, env=self.env)
        return process

    def catch_up(self) -> None:
        """Waits until the copies of each shard hold as many records as the collection."""
        count = self.flymem("info", self.address)[0]["count"]

        def held() -> int:
            return sum(self.flymem("info", self.store(w))[0]["count"] for w in self.workers)

        wait_for("catching up", lambda: bool(held() == COPIES * count))


@contextmanager
def running_rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        rig = Rig(Path(folder))
        try:
            rig.start(*rig.servers)
            yield rig
        finally:
            rig.kill(*rig.processes)
