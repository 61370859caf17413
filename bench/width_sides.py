"""Each way of doing width.py's jobs: flymem's four interfaces, and a baseline for each."""

import importlib
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from time import sleep

import numpy as np

from common import CACHE, GoSide
from python_calls import seconds
from server_process import Client, Server, packed, serving, started
from width_models import model_jobs
from width_plain import CELLS, LOADS, NETWORKS, SHELVES, WINNERS, Case, Jobs, Store, store_jobs

Timer = Callable[[str], float]  # does a job, and returns the seconds that it took
Side = Callable[[Case, Path], AbstractContextManager[Timer]]
HERE = Path(__file__).parent
REQUEST_RECORDS = 5000


def timer(jobs: Jobs) -> Timer:
    return lambda job: seconds(jobs[job])


def run(work: Path, *command: object) -> None:
    done = subprocess.run(list(map(str, command)), cwd=work, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stderr}")


@contextmanager
def go(case: Case, work: Path) -> Iterator[Timer]:
    with GoSide("width", case.folder, work / "store") as side:
        yield side.ask


@contextmanager
def python(case: Case, work: Path) -> Iterator[Timer]:
    flymem, estimators = map(importlib.import_module, ("flymem", "flymem.sklearn"))
    rows, doomed = case["rows"], count()
    circuit = partial(flymem.FlyHash, rows.shape[1], cells=CELLS, winners=WINNERS)
    networks = []

    def train() -> None:
        networks.append(flymem.Hopfield(rows.shape[1]))
        networks[-1].store(case["patterns"])

    def classify() -> object:
        labels = case["labelled"][:, 0].astype(int)
        return estimators.FlyNNClassifier().fit(rows, labels).predict(case["few"])

    with flymem.Memory(work / "store", metric=case.metric) as memory:
        shelves = [{"shelf": n} for n in (np.arange(case.count) % SHELVES).tolist()]
        yield timer(
            {
                "add": lambda: memory.put(rows, meta=shelves),
                "search": lambda: [memory.search(query) for query in case["few"]],
                "batch": lambda: memory.search(case["queries"]),
                "exact": lambda: memory.search(case["few"], exact=True),
                "filter": lambda: memory.search(case["few"], where="shelf == 3"),
                "recall": lambda: memory.recall(case["cues"]),
                "blend": lambda: memory.recall(case["strangers"], blend=True),
                "get": lambda: memory.get(range(100)),
                "export": memory.records,
                "dupes": memory.dupes,
                "delete": lambda: memory.delete(next(doomed)),
                "fill": lambda: estimators.HopfieldImputer().fit_transform(case["table"]),
                "hash": lambda: circuit().hash(rows),
                "unhash": lambda: circuit().invert(circuit().hash(rows)),
                "novelty": lambda: flymem.NoveltyFilter().observe(rows),
                "classify": classify,
                "train": train,
                "restore": lambda: networks[-1].recall(case["noisy"]),
                "capacity": lambda: flymem.capacity(
                    case.count, rules="hebb", loads=LOADS, noises=0.1, networks=NETWORKS
                ),
            }
        )


@contextmanager
def numpy(case: Case, work: Path) -> Iterator[Timer]:
    """Also tunes the index for the other baselines, and so comes before them."""
    store = Store(case, work / "store")
    jobs = store_jobs(case, store) | model_jobs(case)

    def time(job: str) -> float:
        taken = seconds(jobs[job])
        if job == "add" and store.indexed:
            store.tune()
        return taken

    yield time


HASH = f"hash ../rows.npy --cells {CELLS} --winners {WINNERS} -o tags.npz --save circuit"
COMMANDS = {
    "add": "add store ../records.parquet --metric {metric}",
    "search": "search store ../query.npy -o out.npy",
    "batch": "search store ../queries.npy -o out.npy",
    "exact": "search store ../few.npy --exact -o out.npy",
    "filter": "search store ../few.npy --where shelf==3 -o out.npy",
    "recall": "recall store ../cues.npy -o out.npy",
    "blend": "recall store ../strangers.npy --blend -o out.npy",
    "get": f"get store {' '.join(map(str, range(100)))} -o out.npy",
    "export": "export store -o out.npy",
    "dupes": "dupes store",
    "delete": "delete store {doomed}",
    "fill": "fill ../table.csv -o out.csv",
    "hash": HASH,
    "unhash": f"{HASH}; unhash tags.npz --circuit circuit -o out.npy",
    "novelty": "novelty ../rows.npy",
    "classify": "classify ../labelled.npy ../few.npy --label 0",
    "train": "hopfield train ../patterns.npy -o network",
    "restore": "hopfield recall network ../noisy.npy -o out.npy",
    "capacity": "hopfield capacity --neurons {count} --rule hebb --noise 0.1"
    f" --networks {NETWORKS} --load {','.join(map(str, LOADS))}",
}


@contextmanager
def command_line(case: Case, work: Path) -> Iterator[Timer]:
    doomed = count()

    def time(job: str) -> float:
        row = next(doomed) if job == "delete" else None
        lines = COMMANDS[job].format(metric=case.metric, count=case.count, doomed=row).split(";")
        return sum(seconds(partial(run, work, CACHE / "flymem", *line.split())) for line in lines)

    yield time


@contextmanager
def script(case: Case, work: Path) -> Iterator[Timer]:
    command = partial(run, work, sys.executable, "-B", HERE / "width_script.py")
    yield lambda job: seconds(partial(command, job, case.folder, work))


def await_idle(server: Server) -> None:
    """Waits until a server uses no CPU, so that its merging is not charged to the next job."""
    stat, before = Path(f"/proc/{server.process.pid}/stat"), None
    while (used := stat.read_text().split()[13:15]) != before:
        before = used
        sleep(0.1)


def requests(case: Case, server: Server) -> Timer:
    """Times requests until their answers' bytes are in. The bodies are made beforehand."""
    connection, doomed = Client(server).connection, count()

    def batch(operation: str, name: str, **fields: object) -> list[tuple[str, object]]:
        return [(f"{operation}/batch", {"vectors": list(map(packed, case[name]))} | fields)]

    def records(first: int) -> tuple[str, object]:
        rows = enumerate(case["rows"][first : first + REQUEST_RECORDS], first)
        listed = [{"vector": packed(row), "meta": {"shelf": n % SHELVES}} for n, row in rows]
        return "records", {"records": listed}

    jobs: Jobs = {
        "add": lambda: map(records, range(0, case.count, REQUEST_RECORDS)),
        "search": lambda: [("search", {"vector": packed(query)}) for query in case["few"]],
        "batch": lambda: batch("search", "queries"),
        "exact": lambda: batch("search", "few", exact=True),
        "filter": lambda: batch("search", "few", where="shelf == $shelf", params={"shelf": 3}),
        "recall": lambda: batch("recall", "cues"),
        "blend": lambda: batch("recall", "strangers", blend=True),
        "get": lambda: [(f"record?id={n}", None) for n in range(100)],
        "export": lambda: [(f"records?offset={case.count - 100}&limit=100", None)],
        "delete": lambda: [("delete", {"ids": [str(next(doomed))]})],
    }

    def send(path: str, body: bytes | None) -> None:
        connection.request("POST" if body else "GET", f"/v1/{path}", body)
        response = connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {answer!r}")

    def time(job: str) -> float:
        bodies = [(path, body and json.dumps(body).encode()) for path, body in jobs[job]()]
        taken = sum(seconds(partial(send, *request)) for request in bodies)
        if job == "add":
            await_idle(server)
        return taken

    return time


@contextmanager
def http(case: Case, work: Path) -> Iterator[Timer]:
    importlib.import_module("flymem").Memory(work / "store", metric=case.metric).close()
    with serving(work / "store") as server:
        yield requests(case, server)


@contextmanager
def plain_http(case: Case, work: Path) -> Iterator[Timer]:
    with started(sys.executable, "-B", HERE / "width_server.py", case.folder, work) as server:
        yield requests(case, server)


INTERFACES: dict[str, tuple[Side, Side]] = {
    "Go": (go, numpy),
    "Python": (python, numpy),
    "Command": (command_line, script),
    "HTTP": (http, plain_http),
}
