"""Starts asktell and its databases on loopback, for the benchmarks that go through HTTP."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command: list[str], ready: str, **options: Any) -> Iterator[None]:
    """Runs a server, from when it has logged the words `ready`."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stderr=log, **options) as server,
    ):
        try:
            while ready not in (text := Path(log.name).read_text()):
                if server.poll() is not None:
                    raise RuntimeError(f"{command[0]} did not start: {text}")
                time.sleep(0.002)
            yield
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def sqlite(folder: Path) -> Iterator[tuple[str, str]]:
    """The URLs of two new databases, for asktell and for Optuna."""
    yield f"sqlite://{folder}/asktell.db", f"sqlite:///{folder}/optuna.db"


@contextmanager
def postgres(folder: Path) -> Iterator[tuple[str, str]]:
    """As `sqlite`, in a new cluster on loopback with the default settings."""
    user = "nobody" if os.getuid() == 0 else None
    port, password = free_port(), uuid.uuid4().hex
    (folder / "password").write_text(password)
    if user:
        shutil.chown(folder, user)

    def run(*command: str) -> None:
        environment = {**os.environ, "PGPASSWORD": password}
        subprocess.check_output(command, cwd=folder, user=user, env=environment)

    run("initdb", "-D", "data", "-U", "bench", "--auth=password", "--pwfile=password")
    command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-k", "", "-p", str(port)]
    with running(command, "ready to accept connections", cwd=folder, user=user):
        for name in ("asktell", "optuna"):
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "bench", name)
        server = f"bench:{password}@127.0.0.1:{port}"
        yield f"postgres://{server}/asktell", f"postgresql+psycopg2://{server}/optuna"


@contextmanager
def serve(binary: str, database: str) -> Iterator[int]:
    port = free_port()
    command = [binary, "serve", "--listen", f"127.0.0.1:{port}", "--database", database]
    with running(command, "listening"):
        yield port
