"""Serves a Mesa 3 model to brink. Import your own in place of the example."""

from __future__ import annotations

from typing import Any, Iterator

import mesa
from mesa.examples import EpsteinCivilViolence as Model

from brink_worker import Request, serve


def simulate(request: Request) -> Iterator[dict[str, Any]]:
    # If the model or its libraries draw from a global generator, as networkx
    # does, call random.seed and numpy.random.seed here too.
    model = Model(**request.parameters, seed=request.seed)
    while True:  # brink takes as many steps as it needs
        model.step()
        # This expects step() to call the data collector.
        reports = model.datacollector.model_vars
        yield {name: values[-1] for name, values in reports.items()}
        if not model.running:
            return  # early_end in the study file says what that means


if __name__ == "__main__":
    serve(simulate, version=mesa.__version__)
