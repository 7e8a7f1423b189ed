"""Architecture search: builds and trains each suggested perceptron on scikit-learn's 1,797 handwritten digits.

    python perceptrons.py [TRIALS]

Needs numpy and scikit-learn, the latter only for the data.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from plain import call
from sklearn.datasets import load_digits

Array = np.ndarray

# Each activation, and its derivative in terms of its output.
ACTIVATIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "relu": (lambda x: np.maximum(x, 0), lambda y: y > 0),
    "leaky-relu": (lambda x: np.maximum(x, 0.1 * x), lambda y: np.where(y > 0, 1, 0.1)),
    "softplus": (lambda x: np.logaddexp(x, 0), lambda y: -np.expm1(-y)),
    "elu": (
        lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
        lambda y: np.minimum(y + 1, 1),
    ),
    "logistic": (lambda x: 0.5 + 0.5 * np.tanh(x / 2), lambda y: y * (1 - y)),
    "tanh": (np.tanh, lambda y: 1 - y * y),
}
PARAMETERS = [
    {
        "name": "net",
        "type": "architecture",
        "labels": list(ACTIVATIONS),
        "decision": "softmax",
        "max_layers": 8,
        "max_units": 128,
    },
    {"name": "rate", "type": "float", "min": 1e-4, "max": 3e-2, "log": True},
]
CLASSES, TRAINING, BATCH, STEPS = 10, 1200, 64, 300


class Perceptron:
    """A suggestion lists the input first and the output last, with every node after its parents."""

    def __init__(
        self, graph: dict[str, Any], inputs: int, random: np.random.Generator
    ) -> None:
        nodes = graph["nodes"][
            :-1
        ]  # The output only passes on the one softmax layer before it.
        self.labels = [node["label"] for node in nodes]
        self.parents = [
            [start for start, end in graph["edges"] if end == node]
            for node in range(len(nodes))
        ]
        widths = [inputs] + [node.get("units", CLASSES) for node in nodes[1:]]
        # A matrix for each edge is the same as one for a layer's parents side by side.
        self.weights: dict[tuple[int | None, int], Array] = {}
        for node in range(1, len(nodes)):
            scale = sum(widths[parent] for parent in self.parents[node]) ** -0.5
            self.weights[None, node] = np.zeros(widths[node])
            for parent in self.parents[node]:
                self.weights[parent, node] = random.normal(
                    0, scale, (widths[parent], widths[node])
                )

    def forward(self, images: Array) -> list[Array]:
        """Every layer's output. The last is the log probability of each class."""
        outputs = [images]
        for node, label in enumerate(self.labels[1:], 1):
            sums = self.weights[None, node] + sum(
                outputs[parent] @ self.weights[parent, node]
                for parent in self.parents[node]
            )
            if label == "softmax":
                outputs.append(sums - np.logaddexp.reduce(sums, axis=1, keepdims=True))
            else:
                outputs.append(ACTIVATIONS[label][0](sums))
        return outputs

    def gradients(
        self, images: Array, digits: Array
    ) -> dict[tuple[int | None, int], Array]:
        """Of the cross-entropy, by backpropagation."""
        outputs = self.forward(images)
        slopes = [np.zeros_like(output) for output in outputs]
        slopes[-1] = np.exp(outputs[-1]) - np.eye(CLASSES)[digits]
        gradients: dict[tuple[int | None, int], Array] = {}
        for node in range(len(outputs) - 1, 0, -1):
            if self.labels[node] in ACTIVATIONS:
                slopes[node] *= ACTIVATIONS[self.labels[node]][1](outputs[node])
            gradients[None, node] = slopes[node].sum(axis=0)
            for parent in self.parents[node]:
                gradients[parent, node] = outputs[parent].T @ slopes[node]
                slopes[parent] += slopes[node] @ self.weights[parent, node].T
        return gradients


def validate(params: dict[str, Any], images: Array, digits: Array) -> dict[str, float]:
    """Trains with Adam on the first images, and scores the rest."""
    random = np.random.default_rng(0)
    network = Perceptron(params["net"], images.shape[1], random)
    moments = {
        key: np.zeros((2, *weights.shape)) for key, weights in network.weights.items()
    }
    for step in range(1, STEPS + 1):
        batch = random.integers(TRAINING, size=BATCH)
        rate = (
            params["rate"]
            * (1 - step / STEPS)
            * (1 - 0.99**step) ** 0.5
            / (1 - 0.9**step)
        )
        for key, gradient in network.gradients(images[batch], digits[batch]).items():
            mean, square = moments[key]
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            network.weights[key] -= rate * mean / (np.sqrt(square) + 1e-8)
    logs, truth = network.forward(images[TRAINING:])[-1], digits[TRAINING:]
    return {
        "loss": -logs[np.arange(len(truth)), truth].mean(),
        "accuracy": (logs.argmax(1) == truth).mean(),
    }


if __name__ == "__main__":
    pixels, classes = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(classes))
    study = {
        "name": "perceptrons",
        "parameters": PARAMETERS,
        "outcomes": [{"name": "loss", "goal": "minimize"}, {"name": "accuracy"}],
        "max_trials": int(sys.argv[1]) if len(sys.argv) > 1 else 40,
        "seed": 1,
    }
    call("", study)
    while trials := call("/perceptrons/ask", {"worker": "python"})["trials"]:
        outcomes = validate(trials[0]["params"], pixels[order] / 8 - 1, classes[order])
        call("/perceptrons/tell", {"trial": trials[0]["id"], "outcomes": outcomes})
        print(
            f"trial {trials[0]['number']}: loss {outcomes['loss']:.3f}, {outcomes['accuracy']:.1%} right"
        )
    best = call("/perceptrons/best")["trials"][0]
    print(best["params"], best["outcomes"])
