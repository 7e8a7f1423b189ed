"""A threshold: how likely is the four-branch series system to fail? The exact answer is 0.00446."""

import math

from plain import call

LOAD = {
    "type": "float",
    "min": -6,
    "max": 6,
    "prior": {"type": "normal", "mean": 0, "sd": 1},
}
STUDY = {
    "name": "failure",
    "parameters": [{"name": "a", **LOAD}, {"name": "b", **LOAD}],
    "outcomes": [{"name": "overload", "goal": "threshold", "value": 0}],
    "max_trials": 50,
    "seed": 1,
}


def overload(a: float, b: float) -> float:
    return -min(
        3 + 0.1 * (a - b) ** 2 - abs(a + b) / math.sqrt(2),
        6 / math.sqrt(2) - abs(a - b),
    )


if __name__ == "__main__":
    call("", STUDY)
    while trials := call("/failure/ask", {})["trials"]:
        outcomes = {"overload": overload(**trials[0]["params"])}
        call("/failure/tell", {"trial": trials[0]["id"], "outcomes": outcomes})
    region = call("/failure/region")
    print(
        f"probability: {region['probability']:.5f} ({region['low']:.5f} to {region['high']:.5f})"
    )
