"""BoTorch's multi-fidelity knowledge gradient on the test functions of `asktell-bench fidelity`.

It follows BoTorch's tutorial on discrete fidelities, with fewer fantasies and restarts so that it ends in
minutes. It is judged kindly: after each step its recommendation is evaluated at the target for the cost of one
experiment there. Prints one JSON line per step.
"""

import argparse
import json
import statistics
import time
import warnings
from collections.abc import Callable

import torch
from botorch import fit_gpytorch_mll
from botorch.acquisition import PosteriorMean
from botorch.acquisition.cost_aware import InverseCostWeightedUtility
from botorch.acquisition.fixed_feature import FixedFeatureAcquisitionFunction
from botorch.acquisition.knowledge_gradient import qMultiFidelityKnowledgeGradient
from botorch.acquisition.utils import project_to_target_fidelity
from botorch.models.deterministic import GenericDeterministicModel
from botorch.models.gp_regression_fidelity import SingleTaskMultiFidelityGP
from botorch.optim import optimize_acqf, optimize_acqf_mixed
from gpytorch.mlls import ExactMarginalLogLikelihood
from torch import Tensor

SOLVED = 1e-4
# The outcome of a point so many levels below the target.
Function = Callable[[Tensor, float], float]


def currin(x: Tensor, below: float) -> float:
    if below:
        corners = [
            x + torch.tensor([across, up])
            for across in (0.05, -0.05)
            for up in (0.05, -0.05)
        ]
        return statistics.mean(
            currin(torch.stack([a, b.clamp(min=0)]), 0) for a, b in corners
        )
    a, b = x
    ratio = (2300 * a**3 + 1900 * a**2 + 2092 * a + 60) / (
        100 * a**3 + 500 * a**2 + 4 * a + 20
    )
    return float((1 - torch.exp(-0.5 / b)) * ratio)


def hartmann(x: Tensor, below: float) -> float:
    steepness = torch.tensor([[3, 10, 30], [0.1, 10, 35]] * 2)
    centres = 1e-4 * torch.tensor(
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    )
    depths = torch.tensor([1, 1.2, 3, 3.2]) + below * torch.tensor(
        [0.01, -0.01, -0.1, 0.1]
    )
    return float(depths @ torch.exp(-(steepness * (x - centres) ** 2).sum(dim=1)))


# The function, its number of levels and its maximizer.
PROBLEMS: dict[str, tuple[Function, int, list[float]]] = {
    "currin": (currin, 2, [0.2166667, 0.0]),
    "hartmann-3": (hartmann, 3, [0.114589, 0.555649, 0.852547]),
}


def run(name: str, seed: int, budget: float, steps: int) -> None:
    function, levels, peak = PROBLEMS[name]
    torch.manual_seed(seed)
    size, best = len(peak), function(torch.tensor(peak), 0)
    typical = best - statistics.median(function(x, 0) for x in torch.rand(256, size))
    bounds = torch.tensor([[0.0], [1.0]]).repeat(1, size + 1)

    def cost(points: Tensor) -> Tensor:
        return 0.1 ** ((1 - points[..., -1:]) * (levels - 1))

    def measure(points: Tensor) -> Tensor:
        return torch.tensor(
            [
                [function(x[:-1], round((1 - float(x[-1])) * (levels - 1)))]
                for x in points
            ]
        )

    inputs = torch.quasirandom.SobolEngine(size + 1, scramble=True, seed=seed).draw(
        2 * size + 4
    )
    inputs[:, -1] = (torch.arange(len(inputs)) < 2).double()
    outputs = measure(inputs)
    for step in range(steps):
        start = time.process_time()
        model = SingleTaskMultiFidelityGP(inputs, outputs, data_fidelities=[size])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        mean = FixedFeatureAcquisitionFunction(
            PosteriorMean(model), size + 1, [size], [1.0]
        )
        recommended, value = optimize_acqf(
            mean, bounds[:, :-1], q=1, num_restarts=5, raw_samples=256
        )
        spent = float(cost(inputs).sum()) + 1
        if spent > budget:
            return
        criterion = qMultiFidelityKnowledgeGradient(
            model,
            num_fantasies=16,
            current_value=value,
            cost_aware_utility=InverseCostWeightedUtility(
                GenericDeterministicModel(cost)
            ),
            project=lambda points: project_to_target_fidelity(
                points, {size: 1.0}, size + 1
            ),
        )
        choices = [{size: level / (levels - 1)} for level in range(levels)]
        options: dict[str, bool | float | str] = {
            "maxiter": 50,
            "num_inner_restarts": 4,
            "raw_inner_samples": 128,
        }
        point, _ = optimize_acqf_mixed(
            criterion, bounds, 1, 2, choices, raw_samples=32, options=options
        )
        regret = max((best - function(recommended[0], 0)) / typical, SOLVED)
        line = {
            "problem": name,
            "seed": seed,
            "step": step,
            "cost": round(spent, 2),
            "regret": regret,
        }
        print(json.dumps({**line, "seconds": time.process_time() - start}), flush=True)
        inputs, outputs = (
            torch.cat([inputs, point]),
            torch.cat([outputs, measure(point)]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS)
    )
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=[0, 10], metavar=("FIRST", "END")
    )
    parser.add_argument(
        "--budget", type=float, default=8, help="in experiments at the target"
    )
    parser.add_argument("--steps", type=int, default=40)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_default_dtype(torch.float64)
    for seed in range(*arguments.seeds):
        for name in arguments.problems:
            run(name, seed, arguments.budget, arguments.steps)


if __name__ == "__main__":
    main()
