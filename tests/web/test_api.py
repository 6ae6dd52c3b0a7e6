import io
import itertools
import wave

import httpx
import pandas as pd
import pytest
from PIL import Image

from crowdal import Campaign, Client
from crowdal.errors import AccessError
from tests.support.campaigns import CLASSES, create_pets, query, right_label
from tests.support.server import Server, wait_until

numbers = itertools.count()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def url(folder):
    return f"sqlite:///{folder / 'crowdal.db'}"


@pytest.fixture(scope="module")
def server(url):
    with Server(url) as server:
        yield server
        assert "Traceback" not in server.log


class Annotator:
    def __init__(self, server, campaign, name="ann"):
        self.token = campaign.add_annotator(name).token
        self._campaign = campaign.name
        self._api = f"{server.url}/api/v1"

    def post(self, path, **request):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return httpx.post(self._api + path, headers=headers, **request)

    def next(self):
        return self.post(f"/campaigns/{self._campaign}/tasks/next")

    def act(self, task, action, **body):
        return self.post(f"/tasks/{task['id']}/{action}", json=body or None)


@pytest.fixture
def create(url, server):
    return lambda **settings: create_pets(url, name=f"pets{next(numbers)}", **settings)


def test_the_contracts_statuses(server, create):
    campaign = create()
    ann, bob = Annotator(server, campaign), Annotator(server, campaign, "bob")
    task = ann.next().json()["task"]
    assert (task["kind"], task["classes"]) == ("single-choice", CLASSES)
    refused = ann.act(task, "answer", label="fox")
    assert refused.status_code == 422
    assert all(name in refused.json()["detail"] for name in CLASSES)
    for action in ("answer", "skip", "undo", "flag"):
        assert bob.act(task, action, label="cat").status_code == 404
    assert ann.act(task, "answer", label="cat", next=False).json() == {"status": "saved"}
    assert ann.act(task, "answer", label="cat").json()["status"] == "task"
    assert ann.act(task, "answer", label="dog").status_code == 409
    assert ann.act(task, "undo").json()["task"]["id"] == task["id"]
    assert ann.act(task, "skip").json()["task"]["id"] != task["id"]


def test_a_refused_late_answer_is_410(server, create):
    campaign = create(budget=1, task_seconds=0.2)
    ann, bob = Annotator(server, campaign), Annotator(server, campaign, "bob")
    task = ann.next().json()["task"]
    bob.act(wait_until(lambda: bob.next().json().get("task")), "answer", label="cat")
    late = ann.act(task, "answer", label="cat")
    assert (late.status_code, "not saved" in late.json()["detail"]) == (410, True)


def test_a_token_opens_its_own_campaign_only_and_is_stored_hashed(server, create, url):
    campaign, other = create(), create()
    ann = Annotator(server, campaign)
    assert ann.post(f"/campaigns/{other.name}/tasks/next").status_code == 404
    assert ann.token not in str(query(url, "SELECT * FROM annotators"))
    assert httpx.post(f"{server.url}/api/v1/campaigns/x/tasks/next").status_code == 401
    new = campaign.replace_link("ann")
    assert ann.next().status_code == 401
    ann.token = new.token
    assert ann.next().status_code == 200
    campaign.revoke("ann")
    assert ann.next().status_code == 401


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 422),
        (b"{", 422),
        (b"[]", 422),
        (b"{}", 422),
        (b'{"label": null}', 422),
        (b'{"label": ["cat"]}', 422),
        (b'{"label": "\\ud800\\u0000"}', 422),
        (b'{"label": NaN}', 422),
        (b'{"label": "cat", "next": "maybe"}', 422),
        (b"[" * 50_000, 400),
        (b" " * 100_000, 413),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_gets_one_line_and_changes_nothing(server, create, body, status):
    campaign = create()
    ann = Annotator(server, campaign)
    reply = ann.post(f"/tasks/{ann.next().json()['task']['id']}/answer", content=body)
    assert reply.status_code == status
    assert "\n" not in reply.json()["detail"]
    assert campaign.status()["answers"] == 0


def test_media_is_served_from_the_campaigns_own_copy(server, url, tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "secret-name.png")
    with wave.open(str(tmp_path / "secret-name.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    files = {
        "image": ["secret-name.png"],
        "audio": ["secret-name.wav"],
        "scan": ["secret-name.png"],
    }
    pd.DataFrame(files).to_csv(tmp_path / "items.csv", index=False)
    campaign = Campaign.create("media", tmp_path / "items.csv", CLASSES, 5, db=url, features="scan")
    for file in tmp_path.iterdir():
        file.unlink()

    reply = Annotator(server, campaign).next()
    assert "secret" not in reply.text
    image, audio = reply.json()["task"]["content"].values()
    assert (image["type"], audio["type"]) == ("image", "audio")
    assert Image.open(io.BytesIO(httpx.get(image["url"]).content)).getpixel((0, 0)) == (255, 0, 0)
    part = httpx.get(audio["url"], headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, b"RIFF")
    assert httpx.get(audio["url"][:-1] + "2").status_code == 404
    campaign.revoke("ann")
    assert httpx.get(image["url"]).status_code == 404


def test_a_lone_client_labels_everything_and_is_done(server, create):
    campaign = create(items=12, features="text", ask_every_item=True)
    with Client(server.url, campaign.add_annotator("ann").token) as client:

        def label_until_done():
            reply = client.next_task()
            while task := reply.get("task"):
                reply = client.answer(task["id"], right_label(task))
            return reply["status"] == "done"

        wait_until(label_until_done)
        assert client.me()["progress"] == {"answers": 12, "earned": "12"}
        assert client.undo(client.me()["last_task"])["progress"]["answers"] == 11
        campaign.revoke("ann")
        with pytest.raises(AccessError):
            client.next_task()


def test_the_openapi_document_lists_the_contracts_routes(server):
    reply = httpx.get(f"{server.url}/openapi.json")
    routes = {f"/api/v1/tasks/{{id}}/{action}" for action in ("answer", "skip", "undo")}
    assert reply.json()["paths"].keys() >= {
        "/healthz",
        "/api/v1/campaigns/{name}/tasks/next",
        *routes,
    }
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'self'")
