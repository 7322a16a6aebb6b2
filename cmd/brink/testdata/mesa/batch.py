"""The sweep that brink's is timed against, by Mesa's own batch_run."""

import sys

import mesa
from mesa.examples import VirusOnNetwork

if __name__ == "__main__":
    runs, jobs = map(int, sys.argv[1:])
    rows = mesa.batch_run(
        VirusOnNetwork,
        {
            "num_nodes": 200,
            "avg_node_degree": 8,
            "initial_outbreak_size": 5,
            "seed": range(runs),
        },
        number_processes=jobs,
        max_steps=59,  # it takes one step more
        data_collection_period=1,
        display_progress=False,
    )
    assert len(rows) >= 60 * runs, len(rows)
