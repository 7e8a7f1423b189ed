"""Append runs of another optimizer to a record, seed by seed. Runs already in the record are skipped."""

import argparse
import json
import subprocess
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

from experiment import Experiment
from optimizers import OPTIMIZERS


def run(args: argparse.Namespace, problem: str, seed: int) -> dict[str, Any]:
    command = [
        args.binary,
        "evaluate",
        problem,
        str(seed),
        *(["--data", args.data] if args.data else []),
    ]
    with closing(Experiment(command, seed)) as experiment:
        OPTIMIZERS[args.optimizer](experiment)
        return {
            "problem": problem,
            "seed": seed,
            "seconds": round(experiment.seconds, 3),
            "cut_short": experiment.cut_short,
            "rows": len(experiment.candidates) or None,
            "outcomes": experiment.truths[: experiment.budget],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizer", choices=OPTIMIZERS)
    problems = parser.add_mutually_exclusive_group(required=True)
    problems.add_argument("--suite")
    problems.add_argument("--problems", help="names, separated by commas")
    parser.add_argument("--seeds", type=int, required=True, help="how many, from zero")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--data", help="the folder of measured tables, if the problems are tables"
    )
    parser.add_argument("--binary", default="asktell-bench")
    args = parser.parse_args()

    warnings.simplefilter("ignore")
    if args.suite:
        names = subprocess.check_output(
            [args.binary, "problems", args.suite], text=True
        ).split()
    else:
        names = args.problems.split(",")
    args.out.touch()
    done = {
        (r["problem"], r["seed"])
        for r in map(json.loads, args.out.read_text().splitlines())
    }
    for seed in range(args.seeds):
        for name in names:
            if (name, seed) not in done:
                record = run(args, name, seed)
                with args.out.open("a") as file:
                    print(json.dumps(record, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
