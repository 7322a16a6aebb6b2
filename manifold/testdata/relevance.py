"""A Gaussian process with a length scale for each input, in scikit-learn."""

import json
import sys
import time
import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

warnings.simplefilter("ignore")  # an idle input's length scale meets its bound
rows = np.frombuffer(sys.stdin.buffer.read()).reshape(-1, int(sys.argv[1]))

start = time.process_time()
rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
x, y = rows[:, :-1], rows[:, -1]
kernel = ConstantKernel() * RBF(np.ones(x.shape[1])) + WhiteKernel(0.1)
fit = GaussianProcessRegressor(kernel, alpha=1e-6).fit(x, y)
seconds = time.process_time() - start

loss = -fit.log_marginal_likelihood_value_
json.dump({"seconds": seconds, "values": [loss]}, sys.stdout)
