"""A study of mixed parameters, through a client made by openapi-python-client."""

import os
from io import BytesIO
from typing import Any

from asktell_client import Client
from asktell_client.api.analysis import best
from asktell_client.api.studies import create_study
from asktell_client.api.tables import import_results
from asktell_client.api.trials import ask, tell
from asktell_client.models import (
    AskRequest,
    Goal,
    Outcome,
    Parameter,
    ParameterType,
    Problem,
    StudyDefinition,
    TellRequest,
    TellRequestOutcomesType0,
)
from asktell_client.types import File

PAST_RUNS = b"rate,layers,width,solver,loss\n0.5,2,16,sgd,3.4\n"
STUDY = StudyDefinition(
    name="python",
    parameters=[
        Parameter("rate", ParameterType.FLOAT, min_=0.001, max_=1, log=True),
        Parameter("layers", ParameterType.INT, min_=1, max_=6),
        Parameter("width", ParameterType.ORDINAL, values=[16, 32, 64]),
        Parameter("solver", ParameterType.CATEGORICAL, values=["adam", "sgd"]),
    ],
    outcomes=[Outcome("loss", goal=Goal.MINIMIZE)],
    max_trials=15,
)


def simulate(rate: float, layers: int, width: int, solver: str) -> float:
    return abs(rate - 0.1) + abs(layers - 3) + 16 / width + (solver == "sgd")


def checked(reply: Any) -> Any:
    if isinstance(reply, Problem):
        raise RuntimeError(reply.detail)  # noqa: TRY004
    return reply


def main(client: Client) -> None:
    checked(create_study.sync(client=client, body=STUDY))
    table = File(BytesIO(PAST_RUNS))
    checked(import_results.sync(STUDY.name, client=client, body=table))
    request = AskRequest(worker="python")
    while trials := checked(ask.sync(STUDY.name, client=client, body=request)).trials:
        loss = simulate(**trials[0].params.to_dict())
        outcomes = TellRequestOutcomesType0.from_dict({"loss": loss})
        result = TellRequest(trial=trials[0].id, outcomes=outcomes)
        checked(tell.sync(STUDY.name, client=client, body=result))
    trial = checked(best.sync(STUDY.name, client=client)).trials[0]
    print(trial.params.to_dict(), trial.outcomes["loss"])


if __name__ == "__main__":
    main(Client(os.environ.get("ASKTELL_SERVER", "http://127.0.0.1:8080")))
