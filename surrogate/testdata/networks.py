"""Drift and log variance by two networks in PyTorch, from rows z, p, dz, h."""

import json
import math
import sys
import time

import numpy as np
import torch
from torch import nn

torch.set_num_threads(1)
torch.manual_seed(1)
rows = np.frombuffer(sys.stdin.buffer.read()).reshape(-1, int(sys.argv[1]))
steps, batch = int(sys.argv[2]), 256


def network() -> nn.Module:
    layers = [nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh()]
    return nn.Sequential(*layers, nn.Linear(32, 1))


def loss(part: torch.Tensor) -> torch.Tensor:
    x, change, h = part[:, :2], part[:, 2:3], part[:, 3:]
    miss, log_variance = change - h * drift(x), noise(x)
    return (miss * miss * torch.exp(-log_variance) / h + log_variance).mean()


start = time.process_time()
size = math.sqrt((rows[:, 2] ** 2).mean())
scaled = rows * [2, 2, 1 / size, 1 / rows[:, 3].mean()]
data = torch.tensor(scaled, dtype=torch.float32)
drift, noise = network(), network()
adam = torch.optim.Adam([*drift.parameters(), *noise.parameters()], lr=0.01)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps)
for step in range(steps):
    at = step % (len(data) // batch) * batch
    if at == 0:
        shuffled = data[torch.randperm(len(data))]
    adam.zero_grad(set_to_none=True)
    loss(shuffled[at:at + batch]).backward()
    adam.step()
    schedule.step()
seconds = time.process_time() - start

final = loss(data).item() + 2 * math.log(size)
json.dump({"seconds": seconds, "values": [final]}, sys.stdout)
