"""The promises, with real concurrent clients, several servers and real kills."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.campaigns import audit, create_pets, query
from tests.support.clients import label_until_done
from tests.support.server import Server, wait_until


def stored(database_url):
    return sorted(task_id for (task_id,) in query(database_url, "SELECT task_id FROM answers"))


def test_32_clients_on_two_servers_never_pass_the_cap_or_the_budget(database_url):
    with Server(database_url) as first, Server(database_url) as second:
        for settings, expected in [
            ({"items": 30, "policy": "overlap:3"}, 90),
            ({"items": 60, "max_answers": 2, "budget": "7.55", "price": "0.1"}, 75),
        ]:
            with create_pets(database_url, **settings) as campaign, ThreadPoolExecutor(32) as pool:
                tokens = [campaign.add_annotator(f"a{number}").token for number in range(16)]
                acknowledged = set()
                # Each annotator has two tabs open, one on each server.
                clients = [
                    pool.submit(label_until_done, server.url, token, acknowledged)
                    for token in tokens
                    for server in (first, second)
                ]
                while not all(client.done() for client in clients):
                    audit(database_url)
                    time.sleep(0.1)
                for client in clients:
                    client.result()
                assert stored(database_url) == sorted(acknowledged)
                assert len(acknowledged) == expected
                assert campaign.status()["state"] == "done"
                audit(database_url)
                campaign.delete()


def run_through(database_url, server, faults):
    """Label a campaign to its end, with one fault after every 25 answers."""
    with create_pets(database_url, items=60, policy="overlap:2") as campaign:
        tokens = [campaign.add_annotator(f"a{number}").token for number in range(4)]
    acknowledged = set()
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(label_until_done, server.url, t, acknowledged, 0.03) for t in tokens]
        for number, fault in enumerate(faults, 1):
            wait_until(lambda number=number: len(acknowledged) >= 25 * number)
            fault()
        for client in clients:
            client.result()
    assert stored(database_url) == sorted(acknowledged)
    assert query(database_url, "SELECT n_answers, spent FROM campaigns") == [(120, 120_000_000)]
    audit(database_url)


def test_acknowledged_answers_survive_kill_9_of_the_server(database_url):
    with Server(database_url) as server:

        def kill_and_restart():
            children = psutil.Process(server.process.pid).children()
            server.kill()
            server.start()
            wait_until(lambda: not any(map(is_alive, children)))

        run_through(database_url, server, [kill_and_restart] * 2)


def test_refreshes_resume_after_kill_9_of_the_refresh_process(sqlite_url):
    with Server(sqlite_url) as server:
        wait_until(server.refresh_process).kill()
        create_pets(sqlite_url).close()
        wait_until(lambda: query(sqlite_url, "SELECT plan_id FROM campaigns") != [(None,)])
        assert "restarting" in server.log


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
