"""Counts by rate and uses every ability. mode chooses how it goes wrong."""

import math
import os
from typing import Any, Iterator

from brink_worker import NoSolution, Request, serve

print("imported", end="")


def simulate(request: Request) -> Iterator[dict[str, Any]]:
    p = request.parameters
    assert (type(p["mode"]), type(p["on é"])) == (int, bool)
    x = request.lift.get("x", request.state or 0.0)
    x = sum(request.lift.get("pair", [x]))
    print("chatter", end="")
    os.system("printf 'from a child'")
    if p["mode"] == 1:
        raise NoSolution("singular")
    if p["mode"] == 2:
        raise ValueError('a "bad" mode')
    for step in range(2 if p["mode"] == 4 else request.steps):
        request.state = x = x + p["rate"]
        odd = [math.nan, math.inf, -math.inf][step % 3]
        y = odd if p["mode"] == 3 else request.seed
        yield {"x": x, "y": y, "pair": [x, -x], "label": "text"}


serve(simulate, vectors=["pair"], restarts=True, lifts=["x", "pair"])
