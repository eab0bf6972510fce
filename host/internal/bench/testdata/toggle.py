"""Solve toggle-N at gamma 0.9 with QuantEcon, for the benchmark: toggle.py N."""

import sys
import time

import numpy as np
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

start = time.perf_counter()
n = int(sys.argv[1])
size = 1 << n  # states below it are open, and those from it on are done
pairs = size * n
state = np.repeat(np.arange(size, dtype=np.int32), n)
action = np.tile(np.arange(n, dtype=np.int32), size)
flipped = state ^ (1 << action)
done = np.arange(size, 2 * size, dtype=np.int32)
transitions = csr_matrix(
    (
        np.concatenate([np.tile([0.9, 0.1], pairs), np.ones(size)]),
        np.concatenate([np.column_stack([flipped, flipped + size]).ravel(), done]),
        np.concatenate([np.arange(0, 2 * pairs, 2), np.arange(2 * pairs, 2 * pairs + size + 1)]),
    ),
    shape=(pairs + size, 2 * size),
)
rewards = np.concatenate([-1.0 - action % 2, np.zeros(size)])
problem = DiscreteDP(
    rewards, transitions, 0.9, np.concatenate([state, done]), np.concatenate([action, np.zeros_like(done)])
)
result = problem.solve(method="modified_policy_iteration", epsilon=1e-6)
print(f"value {result.v[0]} in {time.perf_counter() - start:.1f} s after imports")
