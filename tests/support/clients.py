"""Annotators who keep working over HTTP through whatever goes wrong."""

import time

import httpx

from crowdal import Client
from tests.support.campaigns import right_label


def persist(call, *arguments):
    """Send a request again until the server acknowledges it, as the page does."""
    deadline = time.monotonic() + 90
    while True:
        try:
            return call(*arguments)
        except httpx.HTTPError as error:
            refused = isinstance(error, httpx.HTTPStatusError) and error.response.status_code != 503
            if refused or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def label_until_done(url, token, acknowledged, pause=0.0):
    deadline = time.monotonic() + 600
    with Client(url, token) as client:
        reply = persist(client.next_task)
        while reply["status"] != "done":
            assert time.monotonic() < deadline, reply
            if task := reply.get("task"):
                time.sleep(pause)
                reply = persist(client.answer, task["id"], right_label(task))
                acknowledged.add(task["id"])
            else:
                time.sleep(0.2)
                reply = persist(client.next_task)
