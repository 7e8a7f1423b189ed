"""A posterior: the Hubble constant and the densities of matter and dark energy, from Type Ia supernovae.

    python supernova.py [TABLE]

TABLE has a redshift, a distance modulus and its error on each line. Without it, one is simulated.
"""

import math
import random
import sys
from pathlib import Path

from plain import call

STUDY = {
    "name": "supernova",
    "parameters": [
        {"name": "hubble", "type": "float", "min": 60, "max": 80, "unit": "km/s/Mpc"},
        {"name": "matter", "type": "float", "min": 0, "max": 1},
        {"name": "energy", "type": "float", "min": 0, "max": 1},
    ],
    "outcomes": [{"name": "log_likelihood", "goal": "log_likelihood"}],
    "max_trials": 100,
    "seed": 1,
}


def modulus(redshift: float, hubble: float, matter: float, energy: float) -> float:
    curvature, nodes = 1 - matter - energy, 50
    stretches = (1 + redshift * (node + 0.5) / nodes for node in range(nodes))
    distance = (
        sum((matter * s**3 + curvature * s**2 + energy) ** -0.5 for s in stretches)
        * redshift
        / nodes
    )
    if root := math.sqrt(abs(curvature)):
        distance = (math.sinh if curvature > 0 else math.sin)(root * distance) / root
    return 5 * math.log10((1 + redshift) * 299792.458 / hubble * distance) + 25


def load_table() -> list[list[float]]:
    if len(sys.argv) > 1:
        lines = Path(sys.argv[1]).read_text().splitlines()
        return [
            [float(cell) for cell in line.split()] for line in lines if line.strip()
        ]
    print(
        "No table was given, so this one is simulated, with hubble 70, matter 0.3 and energy 0.7."
    )
    rng = random.Random(1)
    redshifts = [0.016 + 1.7 * rng.random() ** 2 for _ in range(192)]
    return [[z, rng.gauss(modulus(z, 70, 0.3, 0.7), 0.22), 0.22] for z in redshifts]


def log_likelihood(table: list[list[float]], params: dict[str, float]) -> float:
    return sum(
        -(((measured - modulus(redshift, **params)) / error) ** 2) / 2
        - math.log(error * math.sqrt(math.tau))
        for redshift, measured, error in table
    )


if __name__ == "__main__":
    supernovae = load_table()
    call("", STUDY)
    while trials := call("/supernova/ask", {})["trials"]:
        outcomes = {"log_likelihood": log_likelihood(supernovae, trials[0]["params"])}
        call("/supernova/tell", {"trial": trials[0]["id"], "outcomes": outcomes})
        if trials[0]["number"] % 20 == 0 and call("/supernova/posterior")["converged"]:
            break
    posterior = call("/supernova/posterior")
    print(posterior["reason"], f"The log evidence is {posterior['log_evidence']:.2f}.")
    for name, marginal in posterior["marginals"].items():
        print(
            f"{name}: {marginal['median']:.3f} ({marginal['low']:.3f} to {marginal['high']:.3f})"
        )
