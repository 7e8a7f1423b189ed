"""Multi-fidelity: shape a simulated cooling fin, where a fine mesh costs a hundred times a coarse one."""

from collections import Counter

from plain import call

STUDY = {
    "name": "fin",
    "parameters": [
        {"name": "length", "type": "float", "min": 10, "max": 120, "unit": "mm"},
        {"name": "taper", "type": "float", "min": 0.05, "max": 1},
        {
            "name": "cells",
            "type": "ordinal",
            "values": [8, 40, 800],
            "fidelity": {"target": 800},
        },
    ],
    "outcomes": [{"name": "heat", "goal": "maximize", "unit": "W/m"}],
    "cost": "cells",
    "max_cost": 6000,
    "seed": 1,
}


def heat(length: float, taper: float, cells: int) -> float:
    """The heat that a fin of fixed cross-section sheds, as a ladder of thermal resistances from tip to base."""
    base, cell = 2 * 40e-6 / (length / 1000 * (1 + taper)), length / 1000 / cells
    conductance = 0.0
    for index in range(cells):
        thickness = base * (taper + (1 - taper) * (index + 0.5) / cells)
        conductance = 1 / (1 / (conductance + 2 * 60 * cell) + cell / (200 * thickness))
    return 50 * conductance


if __name__ == "__main__":
    call("", STUDY)
    used: Counter[int] = Counter()
    while trials := call("/fin/ask", {})["trials"]:
        params = trials[0]["params"]
        used[params["cells"]] += 1
        call(
            "/fin/tell",
            {"trial": trials[0]["id"], "outcomes": {"heat": heat(**params)}},
        )
    best = call("/fin/best")["trials"][0]
    print("trials by mesh:", dict(used))
    print("best:", best["params"], best["outcomes"])
