"""A diffusion map in SciPy, with one kernel matrix, changed in place."""

import json
import sys
import time

import numpy as np
from scipy.linalg import get_blas_funcs
from scipy.sparse.linalg import LinearOperator, eigsh

width, bandwidth, dtype = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
points = np.frombuffer(sys.stdin.buffer.read()).reshape(-1, width)

start = time.process_time()
x = ((points - points.mean(axis=0)) / np.sqrt(bandwidth)).astype(dtype)
squares = (x * x).sum(axis=1)
ones = np.ones_like(squares)
left = np.column_stack([2 * x, -squares, -ones])
kernel = left @ np.column_stack([x, ones, squares]).T
np.maximum(kernel, -60, out=kernel)  # subnormal numbers are slow
np.exp(kernel, out=kernel)
symv = get_blas_funcs("symv", (kernel,))
scale = 1 / symv(1, kernel.T, ones)
root_degree = np.sqrt(scale * symv(1, kernel.T, scale))
scale /= root_degree
operator = LinearOperator(
    kernel.shape, lambda v: scale * symv(1, kernel.T, scale * v), dtype=dtype
)
values, vectors = eigsh(operator, k=7, which="LA", tol=2e-6)
coordinates = vectors / root_degree[:, None]
seconds = time.process_time() - start

json.dump({"seconds": seconds, "values": values[-2::-1].tolist()}, sys.stdout)
