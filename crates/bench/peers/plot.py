"""Draw the figures of `asktell-bench compare --json`: speed-ups by problem, beside the regret curves."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

Column = dict[str, Any]

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ["#000000", "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"]
CURVES_PER_ROW = 4
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "asktell",  # the same figures give the same file
}


def name(column: Column) -> str:
    """Of a record named `held-out.optuna.jsonl`, the optimizer."""
    return str(column["label"]).rpartition(".")[2]


def draw_speedups(axes: Axes, problems: list[str], peers: list[Column]) -> None:
    last = len(problems) + 0.5
    for index, peer in enumerate(peers):
        colour, nudge = COLOURS[index + 1], 0.14 * (index - (len(peers) - 1) / 2)
        rows = [problems.index(problem) + nudge for problem in peer["cells"]]
        axes.plot(
            [cell["speedup"] for cell in peer["cells"].values()],
            rows,
            "o",
            color=colour,
            markersize=4.5,
        )
        summary = peer["summary"]
        axes.plot(
            [summary["low"], summary["high"]], [last + 2 * nudge] * 2, color=colour
        )
        axes.plot(summary["mean"], last + 2 * nudge, "D", color=colour, markersize=4.5)
    axes.axvline(1, color="0.3", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks([*range(len(problems)), last], [*problems, "mean, 90% interval"])
    axes.set_ylim(last + 0.8, -0.8)
    axes.set_xlabel("their evaluations over ours")
    axes.grid(color="0.92")


def draw_curves(figure: SubFigure, problems: list[str], columns: list[Column]) -> None:
    for position, problem in enumerate(problems, 1):
        axes = figure.add_subplot(
            math.ceil(len(problems) / CURVES_PER_ROW),
            CURVES_PER_ROW,
            position,
            title=problem,
        )
        for column, colour in zip(columns, COLOURS, strict=False):
            curve = column["cells"].get(problem, {}).get("curve", [])
            axes.plot(range(1, len(curve) + 1), curve, color=colour, linewidth=1.2)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4))
    figure.supxlabel("evaluations", fontsize="medium")
    figure.supylabel("mean log₁₀ regret", fontsize="medium")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("image", type=Path, help="an .svg or .png file")
    args = parser.parse_args()

    ours, *others = json.loads(args.figures.read_text())
    peers = [column for column in others if column["cells"]]
    if not 0 < len(peers) < len(COLOURS):
        parser.error(
            f"compare with 1 to {len(COLOURS) - 1} records that share problems and seeds with ours"
        )
    problems = list(ours["cells"])
    labels = [
        name(ours),
        *(f"{name(peer)} ({peer['summary']['mean']:.2f}×)" for peer in peers),
    ]
    with plt.style.context(STYLE):
        height = 1 + 1.45 * math.ceil(len(problems) / CURVES_PER_ROW)
        figure = plt.figure(figsize=(12, height), layout="constrained")
        grid = figure.add_gridspec(1, 2, width_ratios=[1, 2])
        left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        draw_speedups(left.add_subplot(), problems, peers)
        draw_curves(right, problems, [ours, *peers])
        figure.legend(
            right.axes[0].lines,
            labels,
            loc="outside upper center",
            ncols=len(labels),
            frameon=False,
        )
        figure.savefig(args.image, dpi=130, metadata={"Date": None})


if __name__ == "__main__":
    main()
