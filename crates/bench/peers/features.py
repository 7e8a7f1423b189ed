"""Milliseconds of every feature, through HTTP, the dashboard and the command line."""

import argparse
import http.client
import json
import math
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from servers import postgres, serve, sqlite

Json = dict[str, Any]
STEPS = 3


def floats(count: int, **fields: Any) -> list[Json]:
    return [
        {"name": f"x{i}", "type": "float", "min": 0, "max": 1, **fields}
        for i in range(count)
    ]


def goals(*names: str, **fields: Any) -> list[Json]:
    return [{"name": f"y{i}", "goal": goal, **fields} for i, goal in enumerate(names)]


def beside(**parameter: Any) -> Json:
    return {"parameters": [*floats(5), {"name": "other", **parameter}]}


def kinds() -> dict[str, Json]:
    """Each differs by these fields from a study that minimizes over six floats."""
    rng, names = random.Random(0), [f"v{i}" for i in range(50)]
    sets = {
        name: [rng.gauss(0, 1 + i / 10) for _ in range(200)]
        for i, name in enumerate(names)
    }
    mesh = beside(type="ordinal", values=[1, 4, 16], fidelity={"target": 16}) | {
        "cost": "other"
    }
    posterior, two = (
        {"outcomes": goals("log_likelihood")},
        {"outcomes": goals("minimize", "minimize")},
    )
    learning = {"outcomes": goals("minimize", "learn")}
    studies: dict[str, Json] = {
        "auto": {},
        "60 parameters": {"parameters": floats(60)},
        "steps": {"parameters": floats(6, step=0.05)},
        "categories": beside(type="categorical", values=names),
        "mixture": {"constraints": ["x0 + x1 + x2 + x3 == 1"]},
        "nonlinear constraint": {"constraints": ["x0^2 + x1 * x2 <= 0.3"]},
        "count_nonzero": {"constraints": ["count_nonzero(x0, x1, x2, x3) <= 2"]},
        "pool of 10,000": {
            "candidates": [
                {f"x{i}": rng.random() for i in range(6)} for _ in range(10_000)
            ]
        },
        "context": beside(type="float", min=0, max=1, context=True),
        "architecture": beside(type="architecture", max_layers=12),
        "sample sets": beside(type="categorical", values=names, samples=sets),
        "limit": {"outcomes": [*goals("minimize"), {"name": "y1", "max": 1}]},
        "learn_from": {"learn_from": ["source"]},
        "target": {"outcomes": goals("target", value=1)},
        "2 objectives": two,
        "5 objectives": {"outcomes": goals(*["minimize"] * 5)},
        "fidelity": mesh,
        "learn": {"outcomes": goals("learn")},
        "learn and minimize": learning,
        "threshold": {"outcomes": goals("threshold", value=1)},
        "log_likelihood": posterior,
        "forest": {"model": {"type": "forest"}},
        "neural": {"model": {"type": "neural"}},
    }
    experts: list[tuple[str, Json]] = [
        ("ei pi ucb thompson mes gibbon ei2 iago sobol", {}),
        ("scalarized", two),
        ("boca mf_ucb mf_sko mf_gibbon", mesh),
        ("mps", learning),
        ("ev ned", posterior),
    ]
    for strategies, fields in experts:
        studies |= {
            name: fields | {"strategy": {"type": name}} for name in strategies.split()
        }
    return studies


class Study:
    def __init__(self, port: int, name: str, fields: Json) -> None:
        self.port, self.name = port, name
        self.definition: Json = {
            "name": name,
            "parameters": floats(6),
            "outcomes": goals("minimize"),
            "seed": 0,
        } | fields

    def send(
        self, path: str, body: Any = None, kind: str = "application/json"
    ) -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(
            "GET" if body is None else "POST", path, data, {"content-type": kind}
        )
        reply = connection.getresponse()
        text = reply.read()
        connection.close()
        if reply.status >= 300:
            raise RuntimeError(f"{path}: {text!r}")
        return text

    def call(self, route: str, body: Any = None) -> bytes:
        return self.send(f"/v1/studies/{self.name}/{route}", body)

    def page(self, route: str) -> bytes:
        return self.send(f"/studies/{self.name}{route}")

    def measure(self, params: Json) -> Json:
        x = [params[f"x{i}"] for i in range(5)]
        return {
            outcome["name"]: sum(
                (v - 0.3 - 0.1 * k) ** 2 + 0.1 * math.sin(9 * v * x[k]) for v in x
            )
            * (-20 if outcome.get("goal") == "log_likelihood" else 1)
            for k, outcome in enumerate(self.definition["outcomes"])
        }

    def create(self, size: int) -> list[Json]:
        """Creates the study, and gives that many random results for it."""
        blind = {
            "name": f"{self.name}-blind",
            "strategy": {"type": "random"},
            "outcomes": goals("minimize"),
        }
        twin = Study(self.port, str(blind["name"]), self.definition | blind)
        for study in (self, twin):
            study.send("/v1/studies", study.definition)
        trials: list[Json] = []
        while len(trials) < size:
            trials += json.loads(
                twin.call("ask", {"count": min(1000, size - len(trials))})
            )["trials"]
        return [
            {"params": t["params"], "outcomes": self.measure(t["params"])}
            for t in trials
        ]

    def steps(self, count: int) -> None:
        for _ in range(count):
            (trial,) = json.loads(self.call("ask", {}))["trials"]
            self.call(
                "tell",
                {"trial": trial["id"], "outcomes": self.measure(trial["params"])},
            )


def milliseconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return 1e3 * (time.perf_counter() - start)


def time_kind(study: Study, size: int) -> list[float]:
    results = study.create(size)
    study.call("results", {"results": results})
    goal = study.definition["outcomes"][0]["goal"]
    answer = {"log_likelihood": "posterior", "threshold": "region"}.get(goal, "best")
    return [
        milliseconds(lambda: study.steps(1)),
        milliseconds(lambda: study.steps(STEPS)) / STEPS,
        milliseconds(lambda: study.call(answer)),
        milliseconds(
            lambda: study.call(
                "predict", {"points": [r["params"] for r in results[:100]]}
            )
        ),
        milliseconds(lambda: study.call("diagnostics")),
        milliseconds(lambda: study.page("")),
    ]


def time_kinds(binary: str, database: str, sizes: list[int], only: list[str]) -> None:
    print(
        "| Study | Results | First ask | Step | Answer | Predict 100 | Diagnostics | Overview page |"
    )
    with serve(binary, database) as port:
        source = Study(port, "source", {})
        source.call("results", {"results": source.create(60)})
        for index, (kind, fields) in enumerate(kinds().items()):
            for size in sizes if kind in only or not only else []:
                times = time_kind(Study(port, f"s{index}-{size}", fields), size)
                print(
                    f"| {kind} | {size} |",
                    " | ".join(f"{t:.0f}" for t in times),
                    "|",
                    flush=True,
                )


def time_interfaces(binary: str, database: str, size: int) -> dict[str, float]:
    def command(*words: str) -> None:
        server = f"http://127.0.0.1:{study.port}"
        subprocess.check_output(
            [binary, *words, "--server", server], stderr=subprocess.STDOUT
        )

    with serve(binary, database) as port:
        study, name = Study(port, f"s{size}", {}), f"s{size}"
        results = study.create(size)
        times = {
            "import JSON": milliseconds(
                lambda: study.call("results", {"results": results})
            )
        }
        study.steps(2)
        table, export = study.call("trials.csv"), study.call("export")
        actions: dict[str, Callable[[], Any]] = {
            "upload a known CSV": lambda: study.send(
                f"/v1/studies/{name}/results", table, "text/csv"
            ),
            "restore an export": lambda: study.send(
                f"/v1/studies/{name}-copy/import", export
            ),
            "ask and tell": lambda: study.steps(1),
            "ask for 96": lambda: study.call("ask", {"count": 96}),
        }
        for route in (
            "trials?limit=1000",
            "trials.csv",
            "export",
            "best",
            "diagnostics",
        ):
            actions[f"GET {route}"] = partial(study.call, route)
        for route in ("", "/run", "/trials", "/explore", "/model"):
            actions[f"page {route or '/'}"] = partial(study.page, route)
        for word in ("show", "ask", "best", "trials", "export"):
            actions[f"asktell {word}"] = partial(command, word, name)
        times |= {label: milliseconds(action) for label, action in actions.items()}
    start = time.perf_counter()
    with serve(binary, database) as study.port:
        times["start"] = 1e3 * (time.perf_counter() - start)
        times["first ask after it"] = milliseconds(lambda: study.steps(1))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["studies", "interfaces"])
    parser.add_argument("--results", type=int, nargs="+", required=True)
    parser.add_argument("--only", nargs="+", default=[], help="kinds of study")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--binary", default="asktell")
    args = parser.parse_args()
    storage = postgres if args.postgres else sqlite
    with (
        tempfile.TemporaryDirectory() as folder,
        storage(Path(folder)) as (database, _),
    ):
        if args.what == "studies":
            return time_kinds(args.binary, database, args.results, args.only)
        columns = [
            time_interfaces(args.binary, database, size) for size in args.results
        ]
        for label in columns[0]:
            print(
                f"| {label} |",
                " | ".join(f"{times[label]:.0f}" for times in columns),
                "|",
            )


if __name__ == "__main__":
    main()
