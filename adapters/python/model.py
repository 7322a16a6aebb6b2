"""A noisy population with a harvest. Put your own model in its place."""

from __future__ import annotations

import math
import random
from typing import Iterator

from brink_worker import Request, serve


def simulate(request: Request) -> Iterator[dict[str, float]]:
    p = request.parameters
    rng = random.Random(request.seed)  # all randomness must follow from it
    stock = 8.0 if request.state is None else request.state
    stock = request.lift.get("stock", stock)
    for _ in range(request.steps):
        catch = p["harvest"] * stock**2 / (1 + stock**2)
        growth = p["rate"] * stock * (1 - stock / 10)
        stock = max(stock + 0.1 * (growth - catch), 0.0)
        stock *= math.exp(p["noise"] * rng.gauss(0, 1))
        request.state = stock
        yield {"stock": stock, "catch": catch}


if __name__ == "__main__":
    # restarts and lifts are optional. They let brink go on from a saved state
    # and start at a chosen stock, which the search for tipping points uses.
    serve(simulate, outputs=["stock", "catch"], restarts=True, lifts=["stock"])
