"""How many evaluations GPry and PyVBMC need to estimate the posterior of the supernova table.

Each runs with its defaults. Prints one JSON line per seed: the divergence KL(true || estimate) after each round.
"""

import argparse
import contextlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logsumexp

LOW, HIGH = np.array([60.0, 0.0, 0.0]), np.array([80.0, 1.0, 1.0])
CELLS = 40
GOAL = 0.05
# A run ends once it has stayed within the goal for this many rounds.
SETTLED = 2
LIGHT = 299792.458


class Supernovae:
    def __init__(self, table: Path) -> None:
        self.redshifts, self.moduli, self.errors = np.loadtxt(table).T
        nodes, weights = np.polynomial.legendre.leggauss(12)
        self.stretches = 1 + np.outer(self.redshifts, (nodes + 1) / 2)
        self.weights = np.outer(self.redshifts, weights / 2)

    def log_likelihoods(
        self, hubbles: np.ndarray, matter: float, energy: float
    ) -> np.ndarray:
        curvature = 1 - matter - energy
        rates = np.sqrt(
            matter * self.stretches**3 + curvature * self.stretches**2 + energy
        )
        comoving = (self.weights / rates).sum(axis=1)
        # sinc of an imaginary number is the hyperbolic one, which covers open and flat universes too.
        distances = (
            comoving * np.sinc(np.emath.sqrt(-curvature) * comoving / np.pi).real
        )
        predicted = (
            5 * np.log10(np.outer(LIGHT / hubbles, (1 + self.redshifts) * distances))
            + 25
        )
        misfits = ((self.moduli - predicted) / self.errors) ** 2
        return (-misfits / 2 - np.log(self.errors * np.sqrt(2 * np.pi))).sum(axis=1)


class Settled(Exception):
    pass


class Judge:
    """Counts evaluations, and compares estimates with the midpoint rule on a grid."""

    def __init__(self, supernovae: Supernovae, budget: int) -> None:
        self.supernovae, self.budget = supernovae, budget
        hubbles, matters, energies = (
            LOW + np.outer((np.arange(CELLS) + 0.5) / CELLS, HIGH - LOW)
        ).T
        self.grid = np.array(
            [[h, m, e] for m in matters for e in energies for h in hubbles]
        )
        logs = np.concatenate(
            [
                supernovae.log_likelihoods(hubbles, m, e)
                for m in matters
                for e in energies
            ]
        )
        self.truth = logs - logsumexp(logs)
        self.evaluations = 0
        self.curve: list[tuple[int, float]] = []

    def evaluate(self, x: np.ndarray) -> float:
        self.evaluations += 1
        hubble, matter, energy = np.ravel(x)
        return float(
            self.supernovae.log_likelihoods(np.array([hubble]), matter, energy)[0]
        )

    def judge(self, log_density: Callable[[np.ndarray], np.ndarray]) -> None:
        logs = np.ravel(log_density(self.grid))
        # A cell that an estimate rules out costs it 30 nats, not infinitely many.
        logs = np.maximum(logs - logsumexp(logs), np.minimum(self.truth, 0) - 30)
        self.curve.append(
            (self.evaluations, float(np.exp(self.truth) @ (self.truth - logs)))
        )
        recent = [divergence for _, divergence in self.curve[-SETTLED:]]
        if self.evaluations >= self.budget or (
            len(recent) == SETTLED and max(recent) <= GOAL
        ):
            raise Settled


def run_gpry(judge: Judge, seed: int) -> None:
    from gpry.run import Runner

    Runner(
        lambda hubble, matter, energy: judge.evaluate(
            np.array([hubble, matter, energy])
        ),
        np.column_stack([LOW, HIGH]),
        params=["hubble", "matter", "energy"],
        convergence_criterion=False,
        callback=lambda runner: judge.judge(runner.logp),
        seed=seed,
        verbose=0,
    ).run()


def run_pyvbmc(judge: Judge, seed: int) -> None:
    from pyvbmc import VBMC

    plausible = LOW + 0.1 * (HIGH - LOW), HIGH - 0.1 * (HIGH - LOW)
    vbmc = VBMC(
        judge.evaluate,
        (LOW + HIGH) / 2,
        LOW,
        HIGH,
        *plausible,
        options={"display": "off"},
        seed=seed,
    )
    record = vbmc.iteration_history.record_iteration

    # PyVBMC has no callback, but it records each round's posterior.
    def record_and_judge(values: dict[str, Any], iteration: int) -> None:
        record(values, iteration)
        if "vp" in values:
            judge.judge(values["vp"].log_pdf)

    vbmc.iteration_history.record_iteration = record_and_judge
    vbmc.optimize()
    judge.judge(vbmc.vp.log_pdf)


def main() -> None:
    peers = {"gpry": run_gpry, "pyvbmc": run_pyvbmc}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument(
        "table",
        type=Path,
        help="redshift, distance modulus and its error, one row per supernova",
    )
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=[0, 10], metavar=("FIRST", "END")
    )
    parser.add_argument("--budget", type=int, default=150)
    arguments = parser.parse_args()
    for seed in range(*arguments.seeds):
        judge, start = (
            Judge(Supernovae(arguments.table), arguments.budget),
            time.process_time(),
        )
        with contextlib.suppress(Settled):
            peers[arguments.peer](judge, seed)
        reached = next(
            (count for count, divergence in judge.curve if divergence <= GOAL), None
        )
        run = {
            "peer": arguments.peer,
            "seed": seed,
            "reached": reached,
            "seconds": time.process_time() - start,
        }
        print(json.dumps({**run, "curve": judge.curve}), flush=True)


if __name__ == "__main__":
    main()
