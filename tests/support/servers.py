"""Real SPARQL servers on loopback. VIRTUOSO_BIN may name the folder of another Virtuoso."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

from pyoxigraph import RdfFormat, parse

from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.requests import Connection

_INI = """
[Database]
DatabaseFile = virtuoso.db
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
CaseMode = 2
DirsAllowed = .
NumberOfBuffers = 20000
[HTTPServer]
ServerPort = 127.0.0.1:{port}
MaxClientConnections = 10
Charset = UTF-8
[SPARQL]
ResultSetMaxRows = {rows}
MaxQueryExecutionTime = {seconds}
MaxQueryCostEstimationTime = {cost}
"""


_PORTS = count(10_000 + os.getpid() % 90 * 100)


def free_port():
    """Each process has its own range, below the ports that the system hands out by itself.

    So nothing takes the port before its server has started, or while that restarts.
    """
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_PORTS))) as probe:
            return probe.getsockname()[1]


def virtuoso_programs():
    """The server and its client, or None."""
    path = os.environ.get("VIRTUOSO_BIN")
    server = shutil.which("virtuoso-t", path=path)
    return server and (
        server,
        shutil.which("isql-vt", path=path) or shutil.which("isql", path=path),
    )


class Server:
    def __init__(self, folder):
        self.folder, self.port, self._process = Path(folder), free_port(), None
        self.folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(
            self.command(), cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        for _ in range(3000):
            try:
                urllib.request.urlopen(
                    self.url, urlencode({"query": "ASK {}"}).encode(), timeout=5
                ).close()
                return
            except OSError:
                assert self._process.poll() is None, "the server did not start"
                time.sleep(0.02)
        raise TimeoutError("the server does not answer")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def emptied(self):
        """The server, running and without the data of earlier tests."""
        if self._process.poll() is not None:
            self.start()
        self.clear()
        return self

    def select(self, text):
        return [
            [value[1:] for value in row] for row in Client(self.url, Connection()).select(text).rows
        ]


class Oxigraph(Server):
    def __init__(self, folder, seconds=120, union=False):
        """With `union`, the default graph also holds the triples of all named graphs."""
        super().__init__(folder)
        self._flags = ["--union-default-graph"] if union else []
        self._seconds, self._root = seconds, f"http://127.0.0.1:{self.port}"
        self.url, self.update_url = f"{self._root}/query", f"{self._root}/update"

    def command(self):
        program = Path(sys.executable).with_name("oxigraph")
        return [
            program,
            "serve",
            "-l",
            "db",
            "-b",
            f"127.0.0.1:{self.port}",
            "--timeout-s",
            str(self._seconds),
            *self._flags,
        ]

    def clear(self):
        urllib.request.urlopen(self.update_url, b"update=DROP+ALL").close()

    def load(self, n_triples, graph):
        """Into the default graph, if `graph` is None."""
        place = urlencode({"graph": graph}) if graph else "default"
        lines = n_triples.encode().splitlines(keepends=True)
        for start in range(0, len(lines), 200_000):
            data = b"".join(lines[start : start + 200_000])
            request = urllib.request.Request(
                f"{self._root}/store?{place}", data, {"Content-Type": "application/n-triples"}
            )
            urllib.request.urlopen(request).close()


class Virtuoso(Server):
    """A new database, whose user and password are the public defaults."""

    def __init__(self, folder, rows=10_000, seconds=120, cost=1500):
        super().__init__(folder)
        self._sql, self.url = free_port(), f"http://127.0.0.1:{self.port}/sparql"
        self.update_url = f"{self.url}-auth"
        ini = _INI.format(sql=self._sql, port=self.port, rows=rows, seconds=seconds, cost=cost)
        (self.folder / "virtuoso.ini").write_text(ini)

    def command(self):
        (self.folder / "virtuoso.lck").unlink(missing_ok=True)
        return [virtuoso_programs()[0], "+foreground", "+configfile", "virtuoso.ini"]

    def load(self, n_triples, graph):
        """Invalid IRIs are let in, as they are in real dumps."""
        (self.folder / "load.nt").write_text(n_triples, encoding="utf-8")
        self._execute(f"DB.DBA.TTLP(file_to_string_output('load.nt'), '', '{graph}', 255);")

    def clear(self):
        graphs = [graph for (graph,) in self.select("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }")]
        ours = ("urn:data", "urn:sparqlmine:", "http://example.org/")
        self._execute("".join(f"SPARQL CLEAR GRAPH <{g}>;" for g in graphs if g.startswith(ours)))

    def _execute(self, sql):
        command = [
            virtuoso_programs()[1],
            f"127.0.0.1:{self._sql}",
            "dba",
            "dba",
            f"exec=log_enable(3); {sql}",
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "*** Error" not in output.stdout + output.stderr, output


def as_n_triples(turtle):
    return "".join(f"{quad} .\n" for quad in parse(turtle, RdfFormat.TURTLE))
