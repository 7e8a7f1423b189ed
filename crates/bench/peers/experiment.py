"""One run of a test problem, evaluated by the `asktell-bench` executable."""

import json
import math
import subprocess
import time
from dataclasses import dataclass
from typing import Any

Params = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    min: float = 0.0
    max: float = 0.0
    log: bool = False
    values: tuple[str, ...] = ()

    def at(self, share: float) -> float | str:
        """The value `share` of the way through the range; uniform shares give uniform values."""
        if self.type == "categorical":
            return self.values[min(int(share * len(self.values)), len(self.values) - 1)]
        if self.type == "int":
            return min(
                math.floor(self.min + share * (self.max - self.min + 1)), self.max
            )
        if self.log:
            return self.min * math.pow(self.max / self.min, share)
        return self.min + share * (self.max - self.min)


class Experiment:
    """Objectives come first among the outcomes, and only a table's may be maximized; the others must not exceed zero."""

    def __init__(self, command: list[str], seed: int) -> None:
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        header = self._read()
        outcomes = header["study"]["outcomes"]
        self.seed = seed
        self.budget: int = header["budget"]
        self.reference: list[float] | None = header.get("reference")
        self.parameters = [
            Parameter(**fields) for fields in header["study"]["parameters"]
        ]
        self.objectives = sum("goal" in outcome for outcome in outcomes)
        self.maximizes: bool = outcomes[0]["goal"] == "maximize"
        self.candidates: list[Params] = header["study"].get("candidates", [])
        self.given: list[Params] = header.get("given", [])
        self.truths: list[list[float]] = []
        self.cut_short = False
        self._start = time.process_time()

    @property
    def seconds(self) -> float:
        return time.process_time() - self._start

    def evaluate(self, params: Params) -> list[float]:
        print(json.dumps(params), file=self._process.stdin, flush=True)
        reply = self._read()
        self.truths.append(reply["truth"])
        return list(reply["observed"])

    def evaluate_at(self, shares: list[float]) -> list[float]:
        return self.evaluate(
            {
                p.name: p.at(share)
                for p, share in zip(self.parameters, shares, strict=True)
            }
        )

    def close(self) -> None:
        self._process.communicate()

    def _read(self) -> Any:
        assert self._process.stdout
        return json.loads(self._process.stdout.readline())
