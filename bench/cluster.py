"""Measures a collection of four shards, with two workers each, on three NATS servers."""

import argparse
import math
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from cluster_faults import faults
from cluster_rig import COPIES, SERVERS, SHARDS, Process, Rig, cpu_seconds, running_rig
from common import GoSide, print_table
from datasets import Dataset, prepare

ROWS_A_SHARD = 12_500_000  # in the projection


def load(rig: Rig, name: str, data: Dataset) -> dict[str, float]:
    """Fills a new collection, and returns the seconds that took."""
    rig.create(name, data.metric)
    rig.start(*rig.workers)
    [seconds] = rig.run("cluster", "import", rig.address, data.folder / "rows.npy")
    rig.catch_up()
    return seconds


def log_bytes(rig: Rig) -> int:
    return sum(shard["bytes"] for shard in rig.flymem("cluster", "status", rig.address))


def equality(rig: Rig, data: Dataset) -> bool:
    load(rig, "equality", data)
    single, queries, cues = (rig.folder / name for name in ("one.fly", "queries.npy", "cues.npy"))
    rig.flymem("add", single, data.folder / "rows.npy", "--metric", data.metric)
    unseen, stored = data.load("queries")[:1000], data.load("rows")[:100]
    noise = np.random.default_rng(0).normal(0, 0.3 * stored.std(), stored.shape)
    np.save(queries, unseen)
    np.save(cues, np.vstack([stored + noise, unseen[:100]]).astype(np.float32))
    [found] = rig.run("cluster", "compare", rig.address, single, queries, cues)
    names = {"search": "search", "recall": "recall of half a cue", "blend": "blend of half a cue"}
    rows = [[f"exact {name}, equal in every field", found[key]] for key, name in names.items()]
    settings = ["0.9", "0.95", "0.99"]
    rows += [[f"accuracy when {asked} is asked for", f"{found[asked]:.4f}"] for asked in settings]
    print_table([f"Beside one store, on {data.name}", "Collection"], rows)
    equal = all(len(set(found[key].split(" of "))) == 1 for key in names)
    return equal and all(found[asked] >= float(asked) for asked in settings)


def cpu_a_query(searcher: GoSide, others: list[Process]) -> list[float]:
    """Returns the microseconds of CPU time that each process spends on a query."""
    processes, queries = [searcher, *others], 0
    before, start = [cpu_seconds(p) for p in processes], time.monotonic()
    while time.monotonic() < start + 1.5:
        queries += searcher.ask("")["queries"]
    return [(cpu_seconds(p) - b) / queries * 1e6 for p, b in zip(processes, before, strict=True)]


def search_cost(rig: Rig, data: Dataset) -> dict[str, float]:
    """Takes turns between a loaded collection and its shards' folders, and leaves out the first."""
    queries = data.folder / "queries.npy"
    direct = rig.job("direct", "search", queries, *map(rig.store, rig.workers[::COPIES]))
    client = rig.job("client", "search", queries, rig.address)
    others = [rig.processes[name] for name in rig.servers + rig.workers]
    turns = [cpu_a_query(direct, []) + cpu_a_query(client, others) for _ in range(4)][1:]
    rig.kill("direct", "client")
    cost = [float(each) for each in np.median(turns, axis=0)]
    servers, workers = sum(cost[2 : 2 + SERVERS]), sum(cost[2 + SERVERS :])
    return {"direct": cost[0], "client": cost[1], "servers": servers, "workers": workers}


def search(rig: Rig, data: Dataset) -> None:
    load(rig, "search", data)
    cost = search_cost(rig, data)
    ratio = (cost["client"] + cost["servers"] + cost["workers"]) / cost["direct"]
    header = ["CPU time of a query, in a batch", "Shards opened directly", "Client", "NATS"]
    row = [data.name, *(f"{each:.1f} µs" for each in cost.values()), f"{ratio:.2f}×"]
    print_table([*header, "Workers", "Ratio"], [row])


def importing(rig: Rig, data: Dataset) -> None:
    turns, file = [], data.folder / "rows.npy"
    size = file.stat().st_size
    for turn in range(3):
        seconds = load(rig, f"import{turn}", data)
        rig.create(f"bare{turn}")
        servers = ",".join(f"nats://{host}" for host in rig.hosts.split(","))
        [bare] = rig.run("cluster", "publish", servers, rig.collection, file)
        turns.append([bare["seconds"], seconds["stored"], seconds["searchable"]])
    rates = [size / 1e6 / statistics.median(column) for column in zip(*turns, strict=True)]
    names = ["published, with no workers", "imported, until acknowledged", "until searchable"]
    rows = [[n, f"{r:.0f}", f"{r / rates[0]:.2f}"] for n, r in zip(names, rates, strict=True)]
    print_table([f"{data.name}, {size / 1e6:.0f} MB", "MB/s", "Share"], rows)


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def sizing(rig: Rig, data: Dataset) -> None:
    """Prints the two tables under Sizing in docs/cluster.md."""
    seconds, (count, dim) = load(rig, "sizing", data), data.load("rows").shape
    stores = [rig.store(worker) for worker in rig.workers[::COPIES]]
    log = log_bytes(rig) / count
    disk = sum(map(folder_bytes, stores)) / count
    index = sum(file.stat().st_size for store in stores for file in store.glob("*.idx")) / count
    cpu = search_cost(rig, data)["workers"] / SHARDS
    rate = count / seconds["searchable"]
    measured = [
        ["index, which a worker holds in RAM", f"{index:.0f} bytes a row"],
        ["a worker's folder, and a snapshot", f"{disk:.0f} bytes a row"],
        ["log", f"{log:.0f} bytes a row"],
        [f"a worker's CPU time, on {count // SHARDS:,} rows", f"{cpu:.0f} µs a query"],
        ["import, with every process on one machine", f"{rate:,.0f} rows a second"],
    ]
    print_table([f"Measured on {count:,} rows of {dim} values", ""], measured)

    def project(rows: int) -> dict[str, str]:
        shards = rows // ROWS_A_SHARD
        growth = math.sqrt(ROWS_A_SHARD / (count / SHARDS))
        return {
            f"shards of {ROWS_A_SHARD:,} rows": str(shards),
            "workers": str(COPIES * shards),
            "a worker's RAM, for the index": f"{index * ROWS_A_SHARD / 1e9:.1f} GB",
            "with the rows cached too": f"{disk * ROWS_A_SHARD / 1e9:.1f} GB",
            "a worker's disk, with room for a merge and a snapshot": (
                f"{3 * disk * ROWS_A_SHARD / 1e9:.0f} GB"
            ),
            "each of three NATS servers' disk, for one whole import and a snapshot": (
                f"{(log + disk) * rows / 1e9:,.0f} GB"
            ),
            "CPU time of a query, over all shards": f"{cpu * growth * shards / 1e3:.1f} ms",
            "import, at that one machine's rate": f"{rows / rate / 3600:.1f} hours",
        }

    small, large = project(10**8), project(10**9)
    rows = [[name, small[name], large[name]] for name in small]
    print_table(["Projected", "100 million rows", "A billion rows"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} With no option, runs all the parts.")
    parser.add_argument("--set", default="sentences", help="the data set (default: sentences)")
    parts = {
        "equality": "answers and accuracy beside one store's",
        "faults": "killed and frozen processes, under writes",
        "search": "CPU time beside the shards opened directly",
        "importing": "import beside publishing the same bytes",
        "sizing": "the inputs of the sizing table, and the table",
    }
    for name, what in parts.items():
        parser.add_argument(f"--{name}", action="store_true", help=what)
    options = parser.parse_args()
    passed = True
    for name in [name for name in parts if getattr(options, name)] or parts:
        with running_rig() as rig:
            if name == "faults":
                passed &= faults(rig)
            elif name == "equality":
                passed &= equality(rig, prepare(options.set))
            else:
                measure = {"search": search, "importing": importing, "sizing": sizing}[name]
                measure(rig, prepare(options.set))
    sys.exit(0 if passed else "a promise was not kept")


if __name__ == "__main__":
    main()
