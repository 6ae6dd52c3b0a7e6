"""Speed of the spine: creating a campaign, starting up, the page's weight, and answer-and-next.

The texts are made up, and the crowd is simulated: right 85% of the time, with no pause to think.
"""

import argparse
import http.client
import json
import os
import resource
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import common
import numpy as np
import psutil

from crowdal import Campaign
from crowdal.formats.writing import write_table
from crowdal.web.pages import STATIC

CROWDAL = Path(sys.executable).with_name("crowdal")
CLASSES = ["a", "b", "c", "d", "e"]
CLIENTS = 8


def write_items(path, count):
    """Twelve words each, of which a quarter point to the class, and a key that names it."""
    rng = np.random.default_rng(0)
    truth = rng.integers(len(CLASSES), size=count)
    words = rng.zipf(1.3, (count, 12)) % 20_000
    words += 20_000 * (1 + truth[:, None]) * (rng.random(words.shape) < 0.25)
    texts = [" ".join(f"w{word}" for word in row) for row in words.tolist()]
    write_table({"text": texts, "key": [CLASSES[code] for code in truth]}, path)


def timed(*arguments):
    """Wall and CPU seconds of one command."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([CROWDAL, *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


@contextmanager
def serving(url):
    """Yield the server's process, its port, and how long it took to answer /healthz."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start = time.perf_counter()
    command = [CROWDAL, "serve", "--db", url, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_healthy(port):
                assert time.perf_counter() - start < 60, "The server did not start."
                time.sleep(0.01)
            yield psutil.Process(process.pid), port, time.perf_counter() - start
        finally:
            process.terminate()


def is_healthy(port):
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
    except ConnectionError:
        return False


def label(port, token, seed, until):
    """Answer flat out; return (start, end) of every answer-and-next."""
    rng, spans = np.random.default_rng(seed), []
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(path, body):
        connection.request("POST", f"/api/v1/{path}", json.dumps(body).encode(), headers)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response).get("task")

    task = None
    while (start := time.time()) < until:
        if task is None:
            task = post("campaigns/bench/tasks/next", {})
            continue
        said = task["content"]["key"] if rng.random() < 0.81 else str(rng.choice(CLASSES))
        task = post(f"tasks/{task['id']}/answer", {"label": said})
        spans.append((start, time.time()))
    return spans


def watch_refreshes(file, until, sightings):
    """Note every moment at which a refresh is seen to be in flight."""
    with closing(sqlite3.connect(file)) as connection:
        while time.time() < until:
            if connection.execute("SELECT claim_id FROM campaigns").fetchall() != [(None,)]:
                sightings.append(time.time())
            time.sleep(0.01)


def load(file, tokens, seconds):
    with serving(f"sqlite:///{file}") as (server, port, ready), ThreadPoolExecutor(CLIENTS) as pool:
        sightings, until = [], time.time() + seconds
        watcher = threading.Thread(target=watch_refreshes, args=(file, until, sightings))
        watcher.start()
        cpu_before = sum(server.cpu_times()[:2])
        clients = [pool.submit(label, port, token, n, until) for n, token in enumerate(tokens)]
        spans = np.array([span for client in clients for span in client.result()])
        cpu = sum(server.cpu_times()[:2]) - cpu_before
        watcher.join()
    first, last = np.searchsorted(sightings, (spans + np.array([-0.01, 0.01])).T)
    waits = 1000 * (spans[:, 1] - spans[:, 0])[last > first]
    p99 = f"{np.percentile(waits, 99):.0f} ms of {len(waits):,}" if len(waits) else "no refresh"
    return f"{ready:.2f} s", f"{1000 * cpu / len(spans):.2f} ms", f"{len(spans) / seconds:.0f}", p99


def measure(n_items, seconds):
    with tempfile.TemporaryDirectory() as folder:
        file, items = Path(folder, "bench.db"), Path(folder, "items.csv")
        url = f"sqlite:///{file}"
        write_items(items, n_items)
        # The key is shown so that the simulated crowd can answer; the model does not get it.
        _, create_cpu = timed(
            *("campaign", "create", "bench", "--db", url, "--items", items, "--budget", 10**7),
            *("--classes", ",".join(CLASSES), "--show", "text,key", "--features", "text"),
            *("--ask-every-item", "--no-turn-away"),
        )
        with Campaign("bench", url) as campaign:
            tokens = [campaign.add_annotator(f"a{number}").token for number in range(CLIENTS)]
        under_load = load(file, tokens, seconds)
        status, _ = timed("campaign", "status", "bench", "--db", url)
        return f"{n_items:,}", f"{create_cpu:.2f} s", *under_load, f"{status:.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--seconds", type=float, default=45, help="of load")
    arguments = parser.parse_args()
    os.environ.pop("CROWDAL_DATABASE_URL", None)

    help_seconds = statistics.median(timed("--help")[0] for _ in range(9))
    page_bytes = sum(file.stat().st_size for file in STATIC.rglob("*") if file.is_file())
    print(f"crowdal --help: {help_seconds:.3f} s")
    print(f"every file of the annotator's page, uncompressed: {page_bytes / 1000:.0f} KB")
    header = ["items", "create, CPU", "server ready", "server CPU per answer-and-next"]
    common.print_table(
        [*header, "answers/s", "p99 during a refresh", "status"],
        (measure(n, arguments.seconds) for n in arguments.items),
    )


if __name__ == "__main__":
    main()
