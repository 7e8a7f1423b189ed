"""Other optimizers, each at its documented defaults. Each imports its own library, so that only those used are needed."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from experiment import Experiment, Parameter

EGOBOX_SECONDS = 120  # in many dimensions a whole run would take far longer


def sobol(experiment: Experiment) -> None:
    from scipy.stats import qmc

    for point in qmc.Sobol(len(experiment.parameters), seed=experiment.seed).random(
        128
    )[: experiment.budget]:
        experiment.evaluate_at(point.tolist())


def optuna_gp(
    experiment: Experiment, pending: int = 1, finish_together: int = 1
) -> None:
    """Keeps `pending` trials running, of which the oldest `finish_together` end before the next ask."""
    import optuna

    def suggest(trial: optuna.Trial, p: Parameter) -> Any:
        if p.type == "categorical":
            return trial.suggest_categorical(p.name, p.values)
        if p.type == "int":
            return trial.suggest_int(p.name, int(p.min), int(p.max))
        return trial.suggest_float(p.name, p.min, p.max, log=p.log)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.GPSampler(seed=experiment.seed)
    study = optuna.create_study(
        sampler=sampler, directions=["minimize"] * experiment.objectives
    )
    running: deque[optuna.Trial] = deque()
    while len(experiment.truths) < experiment.budget:
        while len(running) < min(pending, experiment.budget - len(experiment.truths)):
            running.append(study.ask())
            for parameter in experiment.parameters:
                suggest(running[-1], parameter)
        for _ in range(min(finish_together, len(running))):
            trial = running.popleft()
            outcomes = experiment.evaluate(trial.params)
            for index, value in enumerate(outcomes[experiment.objectives :]):
                trial.set_constraint(f"limit{index}", value)
            study.tell(trial, outcomes[: experiment.objectives])


def egobox(experiment: Experiment) -> None:
    """egobox has no logarithmic scale, so it is given the logarithm."""
    import egobox as egx

    def specification(p: Parameter) -> egx.XSpec:
        if p.type == "categorical":
            return egx.XSpec(egx.XType.ENUM, tags=p.values)
        if p.type == "int":
            return egx.XSpec(egx.XType.INT, [p.min, p.max])
        return egx.XSpec(
            egx.XType.FLOAT,
            [math.log(p.min), math.log(p.max)] if p.log else [p.min, p.max],
        )

    def decode(p: Parameter, value: float) -> float | str:
        if p.type == "categorical":
            return p.values[round(value)]
        return math.exp(value) if p.log else value

    def evaluate(row: list[float]) -> list[float]:
        return experiment.evaluate(
            {
                p.name: decode(p, v)
                for p, v in zip(experiment.parameters, row, strict=True)
            }
        )

    initial = max(len(experiment.parameters) + 1, 5)
    start = time.monotonic()
    egx.Egor([specification(p) for p in experiment.parameters], n_doe=initial).minimize(
        lambda rows: np.array([evaluate(row) for row in rows.tolist()]),
        max_iters=experiment.budget - initial,
        seed=experiment.seed,
        timeout=EGOBOX_SECONDS,
    )
    experiment.cut_short = time.monotonic() - start > EGOBOX_SECONDS


def ax(experiment: Experiment) -> None:
    from ax.api.client import Client
    from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig

    def configuration(p: Parameter) -> Any:
        if p.type == "categorical":
            return ChoiceParameterConfig(
                p.name, list(p.values), "str", is_ordered=False
            )
        kind: Any = p.type
        return RangeParameterConfig(
            p.name, (p.min, p.max), kind, scaling="log" if p.log else None
        )

    logging.disable(logging.WARNING)
    client = Client(random_seed=experiment.seed)
    client.configure_experiment(
        parameters=[configuration(p) for p in experiment.parameters]
    )
    client.configure_optimization(objective="-y")
    for _ in range(experiment.budget):
        ((index, params),) = client.get_next_trials(max_trials=1).items()
        client.complete_trial(
            index, raw_data={"y": experiment.evaluate(dict(params))[0]}
        )


def maximize_likelihood(x: Any, y: Any) -> Any:
    """A BoTorch model of `y`, fitted as in its getting-started page."""
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    model = SingleTaskGP(x, y)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model


def botorch_nehvi(experiment: Experiment) -> None:
    """As in BoTorch's multi-objective tutorials: 2(d + 1) Sobol points, then qLogNEHVI with the true reference point."""
    import torch
    from botorch.acquisition.multi_objective.logei import (
        qLogNoisyExpectedHypervolumeImprovement,
    )
    from botorch.acquisition.multi_objective.objective import (
        IdentityMCMultiOutputObjective,
    )
    from botorch.models import ModelListGP
    from botorch.optim import optimize_acqf
    from botorch.utils.sampling import draw_sobol_samples

    assert experiment.reference, "qLogNEHVI needs several objectives"
    torch.manual_seed(experiment.seed)
    dimensions, objectives = len(experiment.parameters), experiment.objectives
    bounds = torch.tensor([[0.0] * dimensions, [1.0] * dimensions], dtype=torch.double)
    x = draw_sobol_samples(
        bounds, n=2 * (dimensions + 1), q=1, seed=experiment.seed
    ).squeeze(1)
    outcomes = [experiment.evaluate_at(point) for point in x.tolist()]
    limits: list[Callable[..., Any]] = [
        partial(torch.select, dim=-1, index=i)
        for i in range(objectives, len(outcomes[0]))
    ]
    while len(outcomes) < experiment.budget:
        y = torch.tensor(outcomes, dtype=torch.double)
        y[:, :objectives] *= -1
        criterion = qLogNoisyExpectedHypervolumeImprovement(
            ModelListGP(
                *(maximize_likelihood(x, column) for column in y.split(1, dim=1))
            ),
            ref_point=[-value for value in experiment.reference],
            X_baseline=x,
            objective=IdentityMCMultiOutputObjective(outcomes=list(range(objectives))),
            constraints=limits or None,
            prune_baseline=True,
        )
        point, _ = optimize_acqf(
            criterion, bounds, q=1, num_restarts=10, raw_samples=512
        )
        x = torch.cat([x, point])
        outcomes.append(experiment.evaluate_at(point[0].tolist()))


def botorch_pool(experiment: Experiment) -> None:
    """Log EI over the untried rows of a table, with categories one-hot."""
    import torch
    from botorch.acquisition import LogExpectedImprovement

    def encode(p: Parameter, value: Any) -> list[float]:
        if p.type == "categorical":
            return [float(value == category) for category in p.values]
        return [(value - p.min) / (p.max - p.min)]

    torch.manual_seed(experiment.seed)
    rows = experiment.candidates
    x = torch.tensor(
        [
            [v for p in experiment.parameters for v in encode(p, row[p.name])]
            for row in rows
        ]
    ).double()
    tried = [rows.index(row) for row in experiment.given]
    outcomes = [experiment.evaluate(row) for row in experiment.given]
    while len(tried) < experiment.budget:
        y = torch.tensor(outcomes, dtype=torch.double) * (
            1 if experiment.maximizes else -1
        )
        criterion = LogExpectedImprovement(
            maximize_likelihood(x[tried], y), best_f=y.max()
        )
        with torch.no_grad():
            scores = criterion(x.unsqueeze(1))
        scores[tried] = -math.inf
        tried.append(int(scores.argmax()))
        outcomes.append(experiment.evaluate(rows[tried[-1]]))


OPTIMIZERS: dict[str, Callable[[Experiment], None]] = {
    "sobol": sobol,
    "optuna": optuna_gp,
    "optuna-batch-8": partial(optuna_gp, pending=8, finish_together=8),
    "optuna-workers-8": partial(optuna_gp, pending=8),
    "egobox": egobox,
    "ax": ax,
    "botorch-nehvi": botorch_nehvi,
    "botorch-pool": botorch_pool,
}
