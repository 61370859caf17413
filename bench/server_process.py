"""A server in a process of its own on a loopback port, and a client of it."""

import base64
import http.client
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import CACHE
from datasets import Matrix


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    url: str


@contextmanager
def started(*command: str | Path) -> Iterator[Server]:
    """Runs a command that prints its URL as JSON, and then serves."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process, json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()


@contextmanager
def serving(store: Path) -> Iterator[Server]:
    with started(CACHE / "flymem", "serve", store, "--listen", "0", "--json") as server:
        yield server


def packed(vector: Matrix) -> str:
    return base64.b64encode(vector.tobytes()).decode()


class Client:
    """One connection."""

    def __init__(self, server: Server) -> None:
        self.connection = http.client.HTTPConnection(server.url.removeprefix("http://"))

    def send(self, path: str, body: object = None) -> tuple[http.client.HTTPResponse, Any]:
        if body is None:
            self.connection.request("GET", path)
        else:
            self.connection.request("POST", path, json.dumps(body).encode())
        response = self.connection.getresponse()
        return response, json.load(response)

    def ask(self, path: str, body: object = None) -> Any:
        """Returns the answer to a request that must succeed."""
        response, answer = self.send(path, body)
        if response.status != 200:
            raise RuntimeError(f"{path}: {answer}")
        return answer
