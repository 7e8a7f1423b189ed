"""Trials per second of asktell and of Optuna, with random suggestions and durable storage."""

import argparse
import http.client
import json
import multiprocessing
import selectors
import socket
import statistics
import tempfile
import time
import uuid
from collections.abc import Generator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

import optuna
from servers import postgres, serve, sqlite

# Yields the route and the body of each request, and is sent each reply.
Client = Generator[tuple[str, dict[str, Any]], Any, None]


def call(port: int, method: str, path: str, body: Any = None) -> Any:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, path, body and json.dumps(body))
        return json.load(connection.getresponse())


def client(deadline: float, durations: list[float]) -> Client:
    while (start := time.perf_counter()) < deadline:
        (trial,) = (yield "ask", {})["trials"]
        value = sum(trial["params"].values())
        yield "tell", {"trial": trial["id"], "outcomes": {"y": value}}
        durations.append(time.perf_counter() - start)


def drive(port: int, path: str, clients: list[Client]) -> None:
    """Gives each client a connection. Bare sockets leave the cores to the server."""
    keys = count()
    selector = selectors.DefaultSelector()

    def advance(connection: socket.socket, client: Client, reply: Any) -> None:
        try:
            route, body = client.send(reply)
        except StopIteration:
            selector.unregister(connection)
            return connection.close()
        text = json.dumps(body)
        connection.sendall(
            f"POST {path}/{route} HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\n"
            f"content-type: application/json\r\nidempotency-key: {next(keys)}\r\n"
            f"content-length: {len(text)}\r\n\r\n{text}".encode()
        )

    for each in clients:
        connection = socket.create_connection(("127.0.0.1", port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        selector.register(connection, selectors.EVENT_READ, (connection, each))
        advance(connection, each, None)
    while selector.get_map():
        for key, _ in selector.select():
            connection, each = key.data
            head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"the server answered {head + body!r}")
            length = int(head.partition(b"content-length:")[2].split()[0])
            body += connection.recv(length - len(body), socket.MSG_WAITALL)
            advance(connection, each, json.loads(body))


def run_asktell(
    port: int, clients: int, parameters: int, seconds: float
) -> tuple[float, float]:
    """Trials per second, and the median seconds of an ask with its tell."""
    name = uuid.uuid4().hex
    floats = [
        {"name": f"x{index}", "type": "float", "min": 0, "max": 1}
        for index in range(parameters)
    ]
    definition = {
        "name": name,
        "parameters": floats,
        "outcomes": [{"name": "y", "goal": "minimize"}],
        "strategy": {"type": "random"},
    }
    call(port, "POST", "/v1/studies", definition)
    path, start = f"/v1/studies/{name}", time.perf_counter()
    durations: list[float] = []
    drive(port, path, [client(start + seconds, durations) for _ in range(clients)])
    elapsed = time.perf_counter() - start
    assert call(port, "GET", path)["states"] == {"completed": len(durations)}
    return len(durations) / elapsed, statistics.median(durations)


def optuna_worker(
    url: str, name: str, parameters: int, seconds: float, gate: Any
) -> Any:
    """When it began and ended, and how many of its trials met a storage error."""
    sampler = optuna.samplers.RandomSampler()
    study = optuna.load_study(study_name=name, storage=url, sampler=sampler)
    gate.wait()
    start, errors = time.time(), 0
    while time.time() < start + seconds:
        try:
            trial = study.ask()
            values = [trial.suggest_float(f"x{i}", 0, 1) for i in range(parameters)]
            study.tell(trial, sum(values))
        except optuna.exceptions.StorageInternalError:
            errors += 1
    return start, time.time(), errors


def run_optuna(
    url: str, clients: int, parameters: int, seconds: float
) -> tuple[float, int]:
    """Trials per second with a process per client, and the trials lost to errors."""
    name = uuid.uuid4().hex
    storage = optuna.storages.RDBStorage(url)
    study = optuna.create_study(study_name=name, storage=storage)
    storage.engine.dispose()  # The workers must not inherit its connections.
    fork = multiprocessing.get_context("fork")
    with fork.Manager() as manager, fork.Pool(clients) as pool:
        job = (url, name, parameters, seconds, manager.Barrier(clients))
        starts, ends, errors = zip(*pool.starmap(optuna_worker, [job] * clients, 1))
    done = study.get_trials(False, states=[optuna.trial.TrialState.COMPLETE])
    return len(done) / (max(ends) - min(starts)), sum(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--binary", default="target/release/asktell")
    parser.add_argument("--folder", help="where the scratch databases go")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--parameters", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=5, help="of each run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-optuna", action="store_true")
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    databases = sqlite if args.database == "sqlite" else postgres
    load = (args.clients, args.parameters, args.seconds)
    with (
        tempfile.TemporaryDirectory(dir=args.folder) as folder,
        databases(Path(folder)) as (ours, theirs),
        serve(args.binary, ours) as port,
    ):
        for _ in range(args.rounds):
            rate, median = run_asktell(port, *load)
            line = (
                f"asktell {rate:.0f} trials/s, median ask + tell {median * 1e3:.2f} ms"
            )
            if not args.no_optuna:
                peer, lost = run_optuna(theirs, *load)
                line += f"; Optuna {peer:.1f} trials/s, {lost} lost; {rate / peer:.0f}x"
            print(line, flush=True)


if __name__ == "__main__":
    main()
