"""CPU time to read and write tables, as the best of three runs, imports apart."""

import gc
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from crowdal.formats.answers import read_answers
from crowdal.formats.items import read_items
from crowdal.formats.writing import write_table

N_ITEMS = 100_000
N_ANSWERS = 1_000_000
DISTINCT = {"item": 200_000, "annotator": 2_000, "label": 5}


def report(work, run):
    seconds = min(timeit.repeat(run, gc.enable, time.process_time, repeat=3, number=1))
    print(f"| {work} | {seconds:.2f} s |", flush=True)


def main(folder):
    rng = np.random.default_rng(0)
    ids = [f"i{number}" for number in range(N_ITEMS)]
    texts = [f"A short text, about as long as a headline: {item}" for item in ids]
    for name, suffix in (("CSV", "csv"), ("JSON Lines", "jsonl")):
        path = folder / f"items.{suffix}"
        write_table({"item": ids, "text": texts}, path)
        report(f"read 100k short texts, {name}", partial(read_items, path))

    codes = {name: rng.integers(count, size=N_ANSWERS) for name, count in DISTINCT.items()}
    path = folder / "answers.csv"
    write_table({name: np.char.add(name[0], codes[name].astype(str)) for name in codes}, path)
    for name, source in (
        ("CSV", path),
        ("pandas frame of integers", pd.DataFrame(codes)),
        ("pandas frame of strings", pd.read_csv(path)),
        ("Polars frame of strings", pl.read_csv(path)),
    ):
        report(f"read 1M answers, {name}", partial(read_answers, source))

    labels = {"item": ids, **{f"p:{number}": rng.random(N_ITEMS) for number in range(5)}}
    report("write 100k rows of 5 probabilities, CSV", partial(write_table, labels, path))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
