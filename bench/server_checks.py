"""What server.py does to a server besides timing it. Each check raises an error if it fails."""

import http.client
import itertools
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from common import print_table, require, resident_megabytes, run
from datasets import Matrix
from server_process import Client, Server, packed, serving

CLIENTS = 64
IDS_EACH = 100
# What a soak watches, and by how much the floor of each may rise.
HOLDINGS = {
    "MiB of live heap": 8,
    "MiB resident, without mapped files": 32,
    "goroutines": CLIENTS,
    "open files": 8,
}


def mixed_calls(server: Server, number: int, queries: Matrix, until: float) -> Counter[str]:
    """Searches, writes its own ids, and checks that it reads what it wrote."""
    client, random = Client(server), np.random.default_rng(number)
    stored: dict[str, int] = {}
    calls: Counter[str] = Counter()
    kinds = ["search"] * 12 + ["put"] * 3 + ["filtered search", "batch", "recall", "get", "delete"]
    while time.monotonic() < until:
        kind, row = kinds[random.integers(len(kinds))], int(random.integers(len(queries) - 16))
        name, vector = f"{number}-{random.integers(IDS_EACH)}", packed(queries[row])
        if kind == "search":
            hits = client.ask("/v1/search", {"vector": vector})["hits"]
            require(len(hits) == 10, "a search finds 10 hits")
        elif kind == "put":
            record = {"id": name, "vector": vector, "meta": {"client": number}}
            client.ask("/v1/records", {"records": [record]})
            stored[name] = row
        elif kind == "filtered search" and stored:
            request = {"vector": vector, "k": IDS_EACH, "where": f"client == {number}"}
            found = {hit["id"] for hit in client.ask("/v1/search", request)["hits"]}
            require(found == stored.keys(), "a filter finds what its client wrote")
        elif kind == "batch":
            client.ask("/v1/search/batch", {"vectors": [packed(q) for q in queries[row:][:16]]})
        elif kind == "recall":
            cue = np.where(random.random(queries.shape[1]) < 0.8, queries[row], np.nan)
            client.ask("/v1/recall", {"vector": packed(cue.astype(np.float32))})
        elif kind == "get" and name in stored:
            got = np.array(client.ask(f"/v1/record?id={name}")["vector"], np.float32)
            require(np.array_equal(got, queries[stored[name]]), "a record is as last written")
        elif kind == "delete":
            deleted = client.ask("/v1/delete", {"ids": [name]})["deleted"]
            require(deleted == (stored.pop(name, None) is not None), "a delete is counted")
        else:
            continue
        calls[kind] += 1
    return calls


def holdings(server: Server) -> list[float]:
    """Returns what a server holds, in the order of HOLDINGS."""
    with urllib.request.urlopen(f"{server.url}/metrics") as response:
        lines = response.read().decode().splitlines()
    metrics = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return [
        float(metrics["go_memstats_next_gc_bytes"]) / 2 / 2**20,  # twice what survived the last
        resident_megabytes(server.process.pid) * 1e6 / 2**20,
        float(metrics["go_goroutines"]),
        float(metrics["process_open_fds"]),
    ]


def require_level(samples: list[list[float]]) -> None:
    """Compares the floor of the last third of a run with that of the middle third.

    Garbage, and rows that wait to be compacted, come and go, but a leak raises the floor. The first
    third is left out, since the store grows until each client has written all its ids.
    """
    thirds = np.array_split(np.array(samples), 3)
    floors = np.array([np.percentile(third, 5, axis=0) for third in thirds]).T
    rows = [
        [name, *(f"{floor:.0f}" for floor in floors[i]), f"{slack}", f"{peak:.0f}"]
        for i, ((name, slack), peak) in enumerate(
            zip(HOLDINGS.items(), np.max(samples, axis=0), strict=True)
        )
    ]
    print_table(["Held", "Floor, first third", "Second", "Last", "Rise allowed", "Peak"], rows)
    for (name, slack), (_, middle, last) in zip(HOLDINGS.items(), floors, strict=True):
        require(last <= middle + slack, f"{name} stay level")


def soak(store: Path, queries: Matrix, seconds: float) -> None:
    with serving(store) as server, ThreadPoolExecutor(CLIENTS) as pool:
        until, samples = time.monotonic() + seconds, []
        clients = [pool.submit(mixed_calls, server, n, queries, until) for n in range(CLIENTS)]
        while time.monotonic() < until:
            samples.append(holdings(server))
            time.sleep(seconds / 600)
        calls = sum((client.result() for client in clients), Counter[str]())
    print(f"{CLIENTS} clients for {seconds:g} s, with no error: {dict(calls.most_common())}\n")
    require_level(samples)


def overload(store: Path, queries: Matrix) -> None:
    """Sends slow requests all at once, from more clients than the default queue holds."""
    crowd = 600
    slow = {"vectors": [packed(query) for query in queries[:16]], "exact": True}
    together = threading.Barrier(crowd)

    def once(client: Client) -> tuple[int, str | None]:
        client.ask("/healthz")
        together.wait()
        response, _ = client.send("/v1/search/batch", slow)
        return response.status, response.getheader("Retry-After")

    with serving(store) as server, ThreadPoolExecutor(crowd) as pool:
        clients = [Client(server) for _ in range(crowd)]
        answers = Counter(pool.map(once, clients))
        require(answers.keys() == {(200, None), (503, "1")}, f"{answers} are 200s and 503s")
        for client in clients:
            client.ask("/v1/search", {"vector": packed(queries[0])})
    served, refused = answers[200, None], answers[503, "1"]
    print(f"{crowd} slow requests at once: {served} served, {refused} told to retry.", end=" ")
    print("Then each client's search succeeded.")


def write_until_cut_off(server: Server, prefix: str, queries: Matrix) -> dict[str, int]:
    """Returns the row of each id whose write was acknowledged."""
    client, acknowledged = Client(server), {}
    with suppress(OSError, http.client.HTTPException):
        for n in itertools.count():
            rows = {f"{prefix}-{n}-{i}": (n + i) % len(queries) for i in range(1 + n % 4)}
            records = [{"id": name, "vector": packed(queries[row])} for name, row in rows.items()]
            client.ask("/v1/records", {"records": records})
            acknowledged.update(rows)
    return acknowledged


def kill(store: Path, queries: Matrix) -> None:
    rounds, writers, total, random = 5, 16, 0, np.random.default_rng(0)
    for turn in range(rounds):
        with serving(store) as server, ThreadPoolExecutor(writers) as pool:
            writes = [
                pool.submit(write_until_cut_off, server, f"{turn}-{n}", queries)
                for n in range(writers)
            ]
            time.sleep(random.uniform(0.5, 2))
            server.process.kill()
        with serving(store) as server:
            client = Client(server)
            for name, row in itertools.chain(*(write.result().items() for write in writes)):
                got = np.array(client.ask(f"/v1/record?id={name}")["vector"], np.float32)
                require(np.array_equal(got, queries[row]), f"{name} is as written")
                total += 1
    require(total > 0, "some write was acknowledged")
    run("flymem", "check", store)
    print(f"Killed {rounds} times under {writers} writers: all {total} acknowledged records kept.")


def fuzz(folder: Path) -> None:
    """Runs schemathesis on a store of short vectors, which its requests can fit."""
    with serving(folder / "fuzzed.fly") as server:
        records = [{"vector": [i], "meta": {"a": i, "b": str(i)}} for i in range(50)]
        Client(server).ask("/v1/records", {"records": records})
        checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
        command = [str(Path(sys.executable).with_name("schemathesis")), "run", "--checks", checks]
        subprocess.run([*command, f"{server.url}/openapi.json"], check=True, cwd=folder)
