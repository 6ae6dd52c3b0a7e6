"""CPU and memory from a frame of simulated answers to labels, beside Crowd-Kit's Dawid-Skene.

Each figure comes from a fresh process with one thread, after its imports. Memory is how far the
process's peak rose over what it held with the frame built. Linux only.
"""

import gc
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import common
import numpy as np
import pandas as pd
from aggregation_sets import by_crowd_kit
from threadpoolctl import threadpool_limits

import crowdal

PER_ITEM = 5
# (answers, classes, annotators): the methods to run
WORKLOADS = {
    (1_000_000, 5, 2000): ("Crowd-Kit", "crowdal", "dawid-skene"),
    (200_000, 100, 2000): ("Crowd-Kit", "crowdal", "majority"),
    (10_000_000, 5, 20_000): ("crowdal",),
    (100_000, 1000, 2000): ("crowdal", "majority"),
}


def simulate(n_answers, n_classes, n_annotators):
    """Annotators are right 50% to 95% of the time. Rows are shuffled."""
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_answers // PER_ITEM)
    item, who = rng.permutation(n_answers) // PER_ITEM, rng.integers(n_annotators, size=n_answers)
    wrong = rng.random(n_answers) > rng.uniform(0.5, 0.95, n_annotators)[who]
    label = (truth[item] + wrong * rng.integers(1, n_classes, n_answers)) % n_classes
    return pd.DataFrame({"task": item, "worker": who, "label": label}), truth


def label(frame, method):
    if method == "Crowd-Kit":
        return by_crowd_kit(frame).idxmax(axis=1)
    return crowdal.aggregate(frame, method=method).labels.set_index("item").label


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(workload, method):
    label(simulate(500, 3, 10)[0], method)
    frame, truth = simulate(*workload)
    gc.collect()
    # Forget the peak that building the frame caused.
    Path("/proc/self/clear_refs").write_text("5")
    held = megabytes("VmRSS")
    with threadpool_limits(1):
        start = time.process_time()
        labels = label(frame, method)
        seconds = time.process_time() - start
    accuracy = np.mean(labels.to_numpy() == truth[labels.index.to_numpy()])
    return f"{seconds:.2f}", f"{megabytes('VmHWM') - held:.0f}", f"{accuracy:.1%}"


def rows(largest):
    for workload, methods in WORKLOADS.items():
        for method in methods if workload[0] <= largest else ():
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                figures = fresh.submit(measure, workload, method).result()
            yield [f"{workload[0]:,}", workload[1], method, *figures]


def main():
    arguments = common.parser(__doc__)
    arguments.add_argument("--largest", type=int, default=10**7, help="skip more answers than this")
    header = ["answers", "classes", "method", "CPU seconds", "MB", "right"]
    common.print_table(header, rows(arguments.parse_args().largest))


if __name__ == "__main__":
    main()
