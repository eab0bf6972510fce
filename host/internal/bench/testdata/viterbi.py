"""Run hmmlearn for the benchmarks: viterbi.py FILE.

For a CSV file of observations, it prints the states and their probabilities as JSON. For a file of one-byte
symbols, it prints the CPU seconds of Viterbi and of the posteriors, each the best of five.
"""

import csv
import json
import sys
import time
import timeit

import numpy as np
from hmmlearn.hmm import CategoricalHMM

PATTERNS = ["0-0---1-", "-0100---", "1-----1-", "-011101-", "--11101-", "1----110", "--1--111"]
HAZARDS = [0.01, 0.1, 0.97, 0.97, 0.97, 0.02, 0.97]
SETBACK = 0.02


def emission(pattern, symbol):
    return np.prod([0.5 if want == "-" else 0.95 if want == bit else 0.05 for want, bit in zip(pattern, f"{symbol:08b}")])


model = CategoricalHMM(n_components=7, n_features=256, implementation="scaling")
model.startprob_ = np.eye(7)[0]
model.emissionprob_ = np.array([[emission(pattern, symbol) for symbol in range(256)] for pattern in PATTERNS])
model.transmat_ = np.zeros((7, 7))
for state, hazard in enumerate(HAZARDS):
    model.transmat_[state, state] += 1 - hazard - SETBACK
    model.transmat_[state, (state + 1) % 7] += hazard
    model.transmat_[state, 0] += SETBACK

if sys.argv[1].endswith(".csv"):
    with open(sys.argv[1]) as file:
        symbols = np.array([[int(row["observation"], 2)] for row in csv.DictReader(file)])
    print(json.dumps({"states": model.decode(symbols)[1].tolist(), "probabilities": model.predict_proba(symbols).tolist()}))
else:
    symbols = np.fromfile(sys.argv[1], dtype=np.uint8).astype(int).reshape(-1, 1)
    for decode in (model.decode, model.predict_proba):
        print(min(timeit.repeat(lambda: decode(symbols), timer=time.process_time, number=1, repeat=5)))
