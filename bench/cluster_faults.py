"""Kills and freezes a cluster's processes under steady writes and searches."""

import json
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable

import numpy as np

from cluster_rig import Rig, wait_for
from common import CACHE, print_table

FROZEN_SECONDS = 30


class Writer:
    """The Go side's job "write", which it restarts after the last write acknowledged."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.acknowledged = rig, 0
        self.times: dict[str, list[float]] = {"wrote": [], "read": []}

    def start(self) -> None:
        self.process = self.rig.job("writer", "write", self.rig.address, str(self.acknowledged + 1))
        self.listener = threading.Thread(target=self.listen)
        self.listener.start()

    def listen(self) -> None:
        for line in self.process.stdout or []:
            [(event, n)] = json.loads(line).items()
            self.times[event].append(time.monotonic())
            self.acknowledged = max(self.acknowledged, n)

    def go_on(self) -> None:
        """Waits for more writes, and for searches that reflect them."""
        targets = {event: len(times) + 20 for event, times in self.times.items()}

        def reached() -> bool:
            if self.process.poll() is not None:
                raise ChildProcessError("a write or a search has failed")
            return all(len(self.times[event]) >= n for event, n in targets.items())

        wait_for("resuming", reached)

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self.listener.join()
        if self.process.wait():
            raise ChildProcessError("a write or a search has failed")


def leader(rig: Rig) -> str:
    return str(rig.flymem("cluster", "status", rig.address)[0]["leader"])


def kill_worker(rig: Rig, writer: Writer) -> None:
    rig.kill("w0-0")
    writer.go_on()
    rig.start("w0-0")


def wipe_worker(rig: Rig, writer: Writer) -> None:
    rig.flymem("cluster", "snapshot", rig.address)
    rig.kill("w1-0")
    shutil.rmtree(rig.store("w1-0").parent)
    writer.go_on()
    rig.start("w1-0")


def kill_leader(rig: Rig, writer: Writer) -> None:
    name = leader(rig)
    rig.kill(name)
    writer.go_on()
    rig.start(name)


def kill_everything(rig: Rig, writer: Writer) -> None:
    rig.kill(*rig.processes)
    writer.listener.join()
    rig.start(*rig.servers, *rig.workers)
    writer.start()


def freeze_leader(rig: Rig, _: Writer) -> None:
    process = rig.processes[leader(rig)]
    process.send_signal(signal.SIGSTOP)
    time.sleep(FROZEN_SECONDS)
    process.send_signal(signal.SIGCONT)
    time.sleep(3)  # for what it was holding to arrive late


FAULTS: dict[str, Callable[[Rig, Writer], None]] = {
    "`kill -9` of a worker": kill_worker,
    "a worker wiped, after a snapshot": wipe_worker,
    "`kill -9` of a log's leader": kill_leader,
    "`kill -9` of every process": kill_everything,
    f"a log's leader frozen for {FROZEN_SECONDS} s": freeze_leader,
}


def audit(rig: Rig, acknowledged: int) -> tuple[int, int]:
    """Counts, in every worker's own store, the records that are lost and that are out of order."""
    rig.catch_up()
    time.sleep(1)  # for writes that only replace
    lost = disordered = 0
    for copy in "01":
        found: set[int] = set()
        for worker in (name for name in rig.workers if name[-1] == copy):
            records = rig.flymem("export", rig.store(worker))  # in the order of their commits
            numbers = [int(r["id"]) for r in records if "meta" not in r]
            found.update(numbers)
            disordered += int((np.diff(numbers) < 0).sum())
            disordered += sum(r["vector"] != [acknowledged] for r in records if "meta" in r)
        lost += len(set(range(1, acknowledged + 1)) - found)
    return lost, disordered


def faults(rig: Rig) -> bool:
    rig.create("faults")
    rig.start(*rig.workers)
    writer, rows, passed = Writer(rig), [], True
    for name, fault in FAULTS.items():
        before, writer.times = writer.acknowledged, {"wrote": [], "read": []}
        writer.start()
        writer.go_on()
        fault(rig, writer)
        writer.go_on()
        writer.stop()
        wrong = audit(rig, writer.acknowledged)
        passed &= wrong == (0, 0)
        pauses = [f"{np.diff(times).max():.1f} s" for times in writer.times.values()]
        rows.append([name, str(writer.acknowledged - before), *map(str, wrong), *pauses])
    header = ["Fault", "Writes", "Lost", "Out of order", "Longest pause in writes", "In searches"]
    print_table(header, rows)

    rig.kill("w2-0", "w2-1")
    search = [str(CACHE / "flymem"), "search", rig.address, "-"]
    run = subprocess.run(search, input="[1]\n", env=rig.env, capture_output=True, text=True)
    print(f"With no worker for shard 2, a search prints `{(run.stdout + run.stderr).strip()}`.\n")
    return passed and run.returncode == 1 and "shard 2" in run.stderr
