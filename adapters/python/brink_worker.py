"""Serves a Python model to brink: one JSON line per request and per reply.

Write a function that takes a Request and yields the outputs of each step as a
dict, and hand it to serve. This file is yours to edit.
"""

from __future__ import annotations

import base64
import gc
import json
import math
import os
import pickle
import struct
import sys
import traceback
from array import array
from dataclasses import dataclass
from itertools import islice
from typing import Any, Callable, Iterable, Mapping, Sequence


class Outcome(Exception):
    """Raise one to end a run with a named outcome rather than a crash."""

    def __init__(self, name: str, detail: str = "") -> None:
        super().__init__(detail)
        self.name = name


class NoSolution(Outcome):
    """The model has no answer at these values."""

    def __init__(self, detail: str = "") -> None:
        super().__init__("no solution", detail)


class Collapse(Outcome):
    """The modelled system has ended."""

    def __init__(self, detail: str = "") -> None:
        super().__init__("collapse", detail)


@dataclass
class Request:
    """What brink asks for."""

    parameters: dict[str, Any]
    seed: int  # for the noise
    structure_seed: int  # for what stays fixed in a run, such as a graph
    steps: int
    # With restarts=True: the state to go on from, or None for a fresh start.
    # Keep it up to date before each yield; it is pickled when brink wants it.
    state: Any
    # With lifts=[...]: outputs or vectors that the starting state must have.
    lift: dict[str, Any]


Simulate = Callable[[Request], Iterable[Mapping[str, Any]]]


def serve(
    simulate: Simulate,
    *,
    outputs: Sequence[str] = (),
    vectors: Sequence[str | Mapping[str, Any]] = (),
    restarts: bool = False,
    lifts: Sequence[str] = (),
    version: str = "",
) -> None:
    """Answer requests until brink closes the connection.

    outputs may be left out; brink then takes every number in the dicts.
    vectors names the entries that are lists, such as a histogram.
    Stored runs are dropped when version changes.
    """
    # Keep the two streams to ourselves. Whatever the model, its C libraries or
    # its subprocesses print then goes to standard error.
    sys.stdout.flush()
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    greeting = {
        "protocol": 1,
        "outputs": list(outputs),
        "vectors": list(vectors),
        "restarts": restarts,
        "lifts": list(lifts),
        "version": version,
    }
    # The first line break ends anything printed while the model was imported.
    replies.write(b"\n" + json.dumps(greeting).encode() + b"\n")
    replies.flush()
    # What is imported stays for good, so spare the collector the search of it.
    getattr(gc, "freeze", gc.collect)()  # PyPy has no freeze
    for line in requests:
        message = json.loads(line)
        reply: dict[str, Any] = {"id": message["id"]}
        try:
            _run(simulate, message, reply)
        except Outcome as outcome:
            reply.update(outcome=outcome.name, detail=str(outcome))
        except Exception as error:
            reply = {
                "id": message["id"],
                "outcome": "crash",
                "detail": f"{type(error).__name__}: {error}",
                "failure": {"stderr": traceback.format_exc()},
            }
        # The series follow the line as they stand in memory, for speed.
        series = reply.pop("series", {})
        steps = min(map(len, series.values()), default=0)
        reply.update(binary_series=list(series), steps=steps)
        replies.write(json.dumps(reply).encode() + b"\n")
        for values in series.values():
            replies.write(values[:steps])
        replies.write(b"end\n" if series else b"")
        replies.flush()


def _run(
    simulate: Simulate, message: dict[str, Any], reply: dict[str, Any]
) -> None:
    start, lift = message.get("start"), message.get("lift", {})
    request = Request(
        message["parameters"],
        message["seed"],
        message["structure_seed"],
        message["steps"],
        pickle.loads(base64.b64decode(start)) if start else None,
        {**lift.get("outputs", {}), **lift.get("vectors", {})},
    )
    series = {k: array("d") for k in message["outputs"]}
    vectors: dict[str, list[str]] = {k: [] for k in message.get("vectors", ())}
    reply.update(series=series, vectors=vectors)
    every, stops = message.get("vector_every", 1), message.get("stop", ())

    for step, row in enumerate(islice(simulate(request), request.steps), 1):
        if not series:  # brink asks for everything, to learn the names
            series.update({k: array("d") for k in row if _is_number(row[k])})
        for name, values in series.items():
            try:
                value = row[name]
            except KeyError:
                known = list(row)
                raise ValueError(f"no output {name!r} in {known}") from None
            values.append(math.nan if value is None else float(value))
        if vectors and step % every == 0:
            for name, reports in vectors.items():
                reports.append(_pack(row[name]))
        if stops and any(_met(s, series[s["output"]][-1]) for s in stops):
            break
    if message.get("keep_state"):
        if request.state is None:
            raise ValueError("with restarts=True, set request.state")
        saved = pickle.dumps(request.state)
        reply["state"] = base64.b64encode(saved).decode()


def _pack(values: Sequence[float]) -> str:
    """Little-endian doubles in base64: exact, and far quicker than digits."""
    return base64.b64encode(struct.pack(f"<{len(values)}d", *values)).decode()


def _is_number(value: Any) -> bool:
    is_scalar = hasattr(value, "__float__") and not getattr(value, "ndim", 0)
    return value is None or is_scalar


def _met(stop: Mapping[str, Any], value: float) -> bool:
    level = float(stop["level"])
    return value <= level if stop.get("below") else value >= level
