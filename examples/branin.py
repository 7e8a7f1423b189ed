#!/usr/bin/env python3
"""A stand-in for a simulation: `branin.py X Y` prints a loss, whose least value is 0.398."""

import math
import sys


def branin(x: float, y: float) -> float:
    valley = y - 5.1 * x**2 / (4 * math.pi**2) + 5 * x / math.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10


if __name__ == "__main__":
    print(f"loss={branin(float(sys.argv[1]), float(sys.argv[2]))}")
