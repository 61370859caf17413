"""The baseline store behind Python's own HTTP server: width_server.py CASE WORK."""

import base64
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import faiss  # noqa: F401  # so that no request waits for it
import numpy as np

from width_plain import Array, Case, Store


def unpacked(vectors: list[str]) -> Array:
    values = np.frombuffer(b"".join(map(base64.b64decode, vectors)), np.float32)
    return values.reshape(len(vectors), -1)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    store: Store
    added = 0

    def record(self, row: int) -> dict[str, Any]:
        meta = {"shelf": int(self.store.shelves[row])}
        return {"id": str(row), "vector": self.store.rows[row].tolist(), "meta": meta}

    def hits(self, query: Array, found: Array) -> list[dict[str, Any]]:
        distances = np.linalg.norm(self.store.rows[found] - query, axis=1).tolist()
        each = zip(found.tolist(), distances, self.store.shelves[found].tolist(), strict=True)
        return [{"id": str(n), "distance": d, "meta": {"shelf": shelf}} for n, d, shelf in each]

    def answer(self, body: dict[str, Any]) -> object:
        store = self.store
        if records := body.get("records"):
            Handler.added += len(records)
            shelves = np.array([record["meta"]["shelf"] for record in records])
            rows = unpacked([record["vector"] for record in records])
            store.add(rows, shelves, last=self.added == store.case.count)
            return {"added": len(records)}
        if "ids" in body:
            return {"deleted": len(store.delete(int(body["ids"][0])))}
        vectors = unpacked(body.get("vectors") or [body["vector"]])
        if "recall" in self.path:
            return (store.blend if "blend" in body else store.recall)(vectors).tolist()
        if "where" in body:
            found = store.filtered(vectors, body["params"]["shelf"])
        else:
            found = (store.exact if "exact" in body else store.search)(vectors)
        return list(map(self.hits, vectors, found))

    def reply(self, answer: object) -> None:
        body = json.dumps(answer).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        self.reply(self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

    def do_GET(self) -> None:
        fields = {name: int(value) for name, value in parse_qsl(self.path.partition("?")[2])}
        if "id" in fields:
            self.reply(self.record(fields["id"]))
        else:
            self.reply([self.record(fields["offset"] + n) for n in range(fields["limit"])])


if __name__ == "__main__":
    Handler.store = Store(Case(Path(sys.argv[1])), Path(sys.argv[2], "store"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(json.dumps({"url": f"http://127.0.0.1:{server.server_port}"}), flush=True)
        server.serve_forever()
