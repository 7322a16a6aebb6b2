"""A noisy population with a harvest. Put your own program in its place."""

import math
import random
import sys

rate, harvest, noise = map(float, sys.argv[1:4])
seed, steps = map(int, sys.argv[4:6])

rng = random.Random(seed)
stock = 8.0
print("stock,catch")
for _ in range(steps):
    catch = harvest * stock**2 / (1 + stock**2)
    growth = rate * stock * (1 - stock / 10)
    stock = max(stock + 0.1 * (growth - catch), 0.0)
    stock *= math.exp(noise * rng.gauss(0, 1))
    print(f"{stock},{catch}")
