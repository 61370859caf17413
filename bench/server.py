"""Times searches over HTTP beside an empty handler and the library, or runs the checks named."""

import argparse
import io
import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import server_checks
from common import CACHE, print_table, run
from datasets import Matrix, prepare
from server_process import Client, packed, serving, started

ACCURACY = 0.95
ROUNDS = 3
SECONDS = 1.2
CLIENTS = {"client": "Go's http.Client", "bare": "bare connections"}


def as_json(field: str, vectors: str) -> bytes:
    return f'{{"{field}":{vectors},"accuracy":{ACCURACY}}}'.encode()


def numbers(spell: Callable[[np.float32], str]) -> Callable[[Matrix], bytes]:
    def encode(vectors: Matrix) -> bytes:
        lists = ["[" + ",".join(map(spell, row)) + "]" for row in vectors]
        if len(lists) == 1:
            return as_json("vector", lists[0])
        return as_json("vectors", "[" + ",".join(lists) + "]")

    return encode


def as_base64(vectors: Matrix) -> bytes:
    if len(vectors) == 1:
        return as_json("vector", json.dumps(packed(vectors[0])))
    return as_json("vectors", json.dumps([packed(row) for row in vectors]))


def as_npy(vectors: Matrix) -> bytes:
    file = io.BytesIO()
    np.save(file, vectors)
    return file.getvalue()


ENCODINGS = {
    "base64": as_base64,
    "npy": as_npy,
    "numbers, float32 digits": numbers(str),
    "numbers, float64 digits": numbers(lambda value: repr(float(value))),
}


def rate(*arguments: object) -> float:
    return float(run("server", *arguments, SECONDS))


def write_bodies(folder: Path, encoding: str, queries: Matrix, batch: int) -> Path:
    bodies = Path(tempfile.mkdtemp(dir=folder))
    for first in range(0, len(queries), batch):
        (bodies / str(first)).write_bytes(ENCODINGS[encoding](queries[first : first + batch]))
    return bodies


def compare(label: list[str], ours: list[object], peer: list[object], batch: int) -> list[str]:
    """Runs the two in turn, and returns a row with their median rates."""
    pairs = [(batch * rate(*ours), rate(*peer)) for _ in range(ROUNDS)]
    mine, theirs = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    return [*label, f"{mine:,.0f}", f"{theirs:,.0f}", f"{mine / theirs:.0%}"]


def rates(store: Path, queries: Matrix) -> None:
    folder, queries = store.parent, queries[:4000]
    np.save(folder / "queries.npy", queries)
    singles, batches, batch = [], [], 1000
    with serving(store) as server, started(CACHE / "server", "empty") as empty:
        # A first pass has the rows mapped and checked, as the library's are before it is timed.
        Client(server).ask("/v1/search/batch", {"vectors": [packed(query) for query in queries]})
        for encoding in ENCODINGS:
            options = f"?accuracy={ACCURACY}" if encoding == "npy" else ""
            bodies = write_bodies(folder, encoding, queries, 1)
            for client, name in CLIENTS.items():
                ours: list[object] = [client, f"{server.url}/v1/search{options}", bodies, 16]
                singles.append(compare([encoding, name], ours, [client, empty.url, bodies, 16], 1))
            bodies = write_bodies(folder, encoding, queries, batch)
            ours = ["client", f"{server.url}/v1/search/batch{options}", bodies, 2]
            peer: list[object] = ["library", store, folder / "queries.npy", batch]
            batches.append(compare([encoding], ours, peer, batch))
    print(f"Single searches a second from 16 clients, at accuracy {ACCURACY}:\n")
    print_table(["Body", "Client", "flymem serve", "Empty Go handler", "Share"], singles)
    print(f"Queries a second in batches of {batch:,} from 2 clients:\n")
    print_table(["Body", "flymem serve", "Library", "Share"], batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="sentences")
    parser.add_argument("--soak", type=float, nargs="?", const=300, metavar="SECONDS")
    parser.add_argument("--overload", action="store_true", help="fill the queue")
    parser.add_argument("--kill", action="store_true", help="kill the server while it writes")
    parser.add_argument("--fuzz", action="store_true", help="run schemathesis")
    options = parser.parse_args()
    data = prepare(options.set)
    queries = data.load("queries")
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        store = Path(name) / "store.fly"
        run("flymem", "add", store, data.folder / "rows.npy", "--metric", data.metric)
        if options.overload:
            server_checks.overload(store, queries)
        if options.soak:
            server_checks.soak(store, queries, options.soak)
        if options.kill:
            server_checks.kill(store, queries)
        if options.fuzz:
            server_checks.fuzz(store.parent)
        if not (options.overload or options.soak or options.kill or options.fuzz):
            rates(store, queries)


if __name__ == "__main__":
    main()
