"""Mixed goals: map a simulated electrolyte's viscosity everywhere while maximizing its conductivity."""

import math

from plain import call

STUDY = {
    "name": "map",
    "parameters": [
        {"name": "ec", "type": "float", "min": 0, "max": 0.6, "step": 0.01},
        {"name": "molarity", "type": "float", "min": 0.1, "max": 2.5, "step": 0.01},
    ],
    "outcomes": [
        {"name": "viscosity", "goal": "learn", "weight": 2},
        {"name": "conductivity", "goal": "maximize"},
    ],
    "max_trials": 20,
    "seed": 1,
}


def measure(ec: float, molarity: float) -> dict[str, float]:
    viscosity = 0.6 * math.exp(1.5 * ec + 0.9 * molarity)
    return {
        "viscosity": viscosity,
        "conductivity": 45 * molarity * (0.02 + ec) / (0.2 + ec) / viscosity,
    }


if __name__ == "__main__":
    call("", STUDY)
    while trials := call("/map/ask", {"count": 2})["trials"]:
        for trial in trials:
            call(
                "/map/tell",
                {"trial": trial["id"], "outcomes": measure(**trial["params"])},
            )
    untried = {"ec": 0.5, "molarity": 2.0}
    predicted = call("/map/predict", {"points": [untried]})["predictions"][0][
        "viscosity"
    ]
    print(
        f"viscosity at {untried}: {predicted['mean']:.2f}, truly {measure(**untried)['viscosity']:.2f}"
    )
    print("best:", call("/map/best")["trials"][0]["params"])
