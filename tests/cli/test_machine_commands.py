from pathlib import Path

from tests.support.mock_service import MockService

CREATE = "campaign create pets --items pets.csv --classes cat,dog --budget 10"


def test_a_trial_adds_the_machine_paused_and_reports(crowdal):
    crowdal(CREATE)
    Path("known.csv").write_text("item,label\ni0,cat\ni1,cat\n")
    crowdal("review pets known.csv --gold")
    with MockService() as service:
        result = crowdal(f"annotator add bot --campaign pets --url {service.url} --trial 3")
    assert "50% (1 of 2" in result.out
    (bot,) = crowdal("annotator list --campaign pets --json").json
    assert (bot["kind"], bot["state"], bot["earned"]) == ("http", "paused", "3")


def test_background_work_says_when_nothing_will_run_it(crowdal):
    crowdal(CREATE)
    submitted = crowdal("export pets -o labels.csv --background")
    assert "nothing is running it" in submitted.err
    assert "waiting" in crowdal("job list --campaign pets").out
    assert "waiting" in crowdal(f"job fetch {submitted.out} --campaign pets").err


def test_a_webhooks_secret_is_printed_once(crowdal):
    crowdal(CREATE)
    secret = crowdal("webhook add http://127.0.0.1:9/hook --campaign pets --json").json["secret"]
    listed = crowdal("webhook list --campaign pets").out
    assert ("/hook" in listed, secret in listed) == (True, False)
    crowdal("webhook remove http://127.0.0.1:9/hook --campaign pets")
    assert crowdal("webhook list --campaign pets --json").json == []


def test_a_worker_names_what_it_lacks(crowdal, monkeypatch):
    assert "CROWDAL_BROKER_URL" in crowdal("worker").err
    monkeypatch.setenv("CROWDAL_BROKER_URL", "redis://127.0.0.1:9/0")
    assert "'fast'" in crowdal("worker --queues fast").err
