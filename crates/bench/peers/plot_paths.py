"""Draw the mean errors that `asktell-bench paths` wrote, one file per strategy."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from plot import COLOURS, STYLE

TITLES = {
    "value": "mean error in the maximum's value",
    "location": "mean error in its location",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, nargs="+", help="named as their strategy")
    parser.add_argument("image", type=Path, help="an .svg or .png file")
    args = parser.parse_args()

    strategies = {path.stem: json.loads(path.read_text()) for path in args.figures}
    with plt.style.context(STYLE):
        figure, panels = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
        for axes, (kind, title) in zip(panels, TITLES.items(), strict=True):
            for (name, curves), colour in zip(
                strategies.items(), COLOURS, strict=False
            ):
                mean, error = (np.array(curves[kind][key]) for key in ("mean", "error"))
                steps = np.arange(1, len(mean) + 1)
                label = f"{name} ({curves['paths']} paths)"
                axes.plot(steps, mean, color=colour, linewidth=1.3, label=label)
                axes.fill_between(
                    steps,
                    mean - error,
                    mean + error,
                    color=colour,
                    alpha=0.15,
                    linewidth=0,
                )
            axes.set(title=title, xlabel="evaluations", yscale="log")
            axes.grid(color="0.92")
        panels[0].legend(frameon=False)
        figure.savefig(args.image, dpi=130, metadata={"Date": None})


if __name__ == "__main__":
    main()
