"""A cluster on one machine: PostgreSQL, Redis, a web process, a worker and this load generator.

The texts are made up and the annotators are simulated. It needs the programs that the tests need.
"""

import argparse
import asyncio
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from server import CLASSES, write_items

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from crowdal import Campaign
from tests.support.campaigns import audit, query
from tests.support.mock_service import MockService
from tests.support.postgres import find_programs, running_postgres
from tests.support.redis import Redis
from tests.support.server import Server, Worker, wait_until

THINK_SECONDS = 10


def create(url, folder, n_items):
    write_items(Path(folder, "items.csv"), n_items)
    # The key is shown so that the simulated crowd can answer; the model does not get it.
    settings = {"show": "text,key", "features": "text", "ask_every_item": True, "turn_away": False}
    return Campaign.create("bench", Path(folder, "items.csv"), CLASSES, 10**8, db=url, **settings)


def say(task):
    return task["content"]["key"] if random.random() < 0.81 else random.choice(CLASSES)


def plan_is_fresh(url):
    return query(url, "SELECT plan_revision >= wanted_revision FROM campaigns") == [(True,)]


async def person(port, token, until, waits, errors):
    """Answer every ten seconds, on a connection of one's own."""
    await asyncio.sleep(random.uniform(0, THINK_SECONDS))
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    task = None
    while (start := time.monotonic()) < until:
        path = f"tasks/{task['id']}/answer" if task else "campaigns/bench/tasks/next"
        body = json.dumps({"label": say(task)} if task else {})
        writer.write(
            f"POST /api/v1/{path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if task:
            waits.append(time.monotonic() - start)
        task = json.loads(reply).get("task")
        if task is None:
            errors.append(reply)
        await asyncio.sleep(start + THINK_SECONDS - time.monotonic())
    writer.close()


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())


def database_processes(url):
    """Every process of the PostgreSQL server."""
    ((backend,),) = query(url, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")
    return psutil.Process(backend).parent().children()


def people(postgres, redis, stack, arguments):
    url = postgres.new_database()
    campaign = create(url, stack.enter_context(tempfile.TemporaryDirectory()), arguments.items)
    tokens = [campaign.add_annotator(f"a{n}").token for n in range(arguments.annotators)]
    campaign.close()
    stack.enter_context(Worker(url, redis.url))
    server = stack.enter_context(Server(url, CROWDAL_BROKER_URL=redis.url))
    wait_until(lambda: time.sleep(1) or plan_is_fresh(url), 1800)

    web, waits, errors = psutil.Process(server.process.pid), [], []
    plans = {query(url, "SELECT plan_id FROM campaigns")[0]}

    async def crowd():
        until = time.monotonic() + arguments.seconds
        everyone = asyncio.gather(*(person(server.port, t, until, waits, errors) for t in tokens))
        # Everyone has a task by now, so what follows is answer-and-next alone.
        await asyncio.sleep(THINK_SECONDS)
        backends = database_processes(url)
        before = len(waits), cpu_seconds([web]), cpu_seconds(backends)
        await everyone
        after = len(waits), cpu_seconds([web]), cpu_seconds(database_processes(url))
        return np.subtract(after, before)

    count, web_cpu, database_cpu = asyncio.run(crowd())
    median, p99, worst = 1000 * np.percentile(waits, [50, 99, 100])
    refreshed = query(url, "SELECT plan_id FROM campaigns")[0] not in plans
    audit(url)
    print(f"{arguments.annotators:,} annotators, {arguments.items:,} items: {len(waits):,} answers")
    print(f"  errors or refusals: {len(errors)}; a refresh landed meanwhile: {refreshed}")
    print(f"  median {median:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms")
    print(
        f"  CPU per answer-and-next: server {1000 * web_cpu / count:.2f} ms, "
        f"database {1000 * database_cpu / count:.2f} ms (with its share of refreshes)"
    )


def machines(postgres, redis, stack, arguments):
    stack.enter_context(Worker(url := postgres.new_database(), redis.url))
    service = stack.enter_context(MockService(lambda call: (200, {"label": say(call.body)}), 0.2))
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    campaign = stack.enter_context(create(url, folder, 100_000))
    wait_until(lambda: time.sleep(1) or plan_is_fresh(url), 600)
    campaign.configure(policy="overlap:3")
    for number in range(4):
        campaign.add_machine(f"bot{number}", url=service.url, concurrency=24)
    for policy in ("overlap:3", "adaptive"):
        campaign.configure(policy=policy)
        time.sleep(5)
        ((before,),) = query(url, "SELECT n_answers FROM campaigns")
        time.sleep(20)
        ((after,),) = query(url, "SELECT n_answers FROM campaigns")
        rate = (after - before) / 20
        print(f"4 HTTP annotators x 24 calls of 200 ms, 100,000 items, {policy}: {rate:.0f}/s")
    audit(url)


def memory(postgres, redis, stack, arguments):
    url, n_items = postgres.new_database(), arguments.items
    # Loading the answers is not what is measured, and is far quicker without foreign key checks.
    loading = f"{url}?options=-csession_replication_role%3Dreplica"
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    campaign = stack.enter_context(create(loading, folder, n_items))
    campaign.auto_refresh = False
    rng, truth = np.random.default_rng(0), pd.read_csv(Path(folder, "items.csv")).key
    turns = []
    for turn in range(3):
        said = truth.where(rng.random(n_items) < 0.81, rng.choice(CLASSES, n_items))
        who = 3 * rng.integers(333, size=n_items) + turn
        rows = {"item": np.arange(1, n_items + 1), "annotator": who, "label": said}
        turns.append(pd.DataFrame(rows))
    campaign.import_answers(pd.concat(turns))
    script = (
        "import sys, time; from crowdal import Campaign\n"
        "campaign = Campaign('bench', sys.argv[1])\n"
        "for start in ('cold', 'warm'):\n"
        "    began = time.process_time(); campaign.refresh()\n"
        "    print(f'  {start}: {time.process_time() - began:.0f} s CPU')\n"
        "peak = open('/proc/self/status').read().split('VmHWM:')[1].split()[0]\n"
        "print(f'  peak memory: {int(peak) / 1e6:.2f} GB')"
    )
    print(f"A refresh of {n_items:,} texts and {3 * n_items:,} answers:", flush=True)
    subprocess.run([sys.executable, "-c", script, url], check=True)


def main():
    parts = {"people": people, "machines": machines, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--annotators", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=150)
    arguments = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    random.seed(0)
    for part in arguments.parts:
        with ExitStack() as stack:
            postgres = stack.enter_context(running_postgres(find_programs()))
            parts[part](postgres, stack.enter_context(Redis()), stack, arguments)


if __name__ == "__main__":
    main()
