import threading

from tests.support.campaigns import audit, create_pets, query
from tests.support.mock_service import MockService, answer_rightly
from tests.support.server import Server, Worker, wait_until


def test_two_workers_share_a_machines_limit_and_stop_cleanly(postgres, redis, tmp_path):
    url, go_on = postgres.new_database(), threading.Event()

    def hang_after_the_first(call):
        assert len(service.calls) == 1 or go_on.wait(120)
        return answer_rightly(call)

    with (
        create_pets(url, items=40, policy="overlap:1", features="text") as campaign,
        MockService(hang_after_the_first, 0.1) as service,
        MockService(lambda call: (204, b"")) as receiver,
        Worker(url, redis.url) as first,
        Worker(url, redis.url, "--queues", "dispatch") as second,
    ):
        campaign.add_machine("bot", url=service.url, concurrency=3, timeout=120)
        campaign.add_webhook(receiver.url, ["campaign.done"])
        wait_until(lambda: service.in_flight == 3)

        # While the machine hangs, the other queues carry on.
        campaign.set_budget(999)
        job = campaign.submit_export("pay.csv", "pay")
        wait_until(
            lambda: query(url, "SELECT wanted_revision <= plan_revision FROM campaigns")[0][0]
        )
        wait_until(lambda: campaign.jobs()[0]["state"] == "done")
        assert campaign.fetch_export(job, tmp_path).read_text().startswith("annotator,")

        go_on.set()
        wait_until(lambda: receiver.calls)
        assert (len(service.calls), service.most_in_flight) == (40, 3)
        for worker in (first, second):
            worker.process.terminate()
        assert [worker.process.wait(60) for worker in (first, second)] == [0, 0]
    audit(url)


def test_serve_alone_runs_the_same_jobs_and_lets_calls_finish(sqlite_url):
    with (
        create_pets(sqlite_url, items=500, policy="overlap:1") as campaign,
        MockService(seconds=0.5) as service,
        Server(sqlite_url) as server,
    ):
        campaign.add_machine("bot", url=service.url)
        wait_until(lambda: campaign.status()["answers"])
        server.process.terminate()
        assert server.process.wait(60) == 0
        status = campaign.status()
        assert (status["answers"], status["open_tasks"]) == (len(service.calls), 0)
