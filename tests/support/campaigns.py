"""Small campaigns, and an audit of the promises from the tables themselves."""

import json
from collections import Counter
from contextlib import closing

import pandas as pd
from sqlalchemy import text

from crowdal import Campaign
from crowdal.campaigns.labeling import Labeling
from crowdal.campaigns.members import identify
from crowdal.campaigns.refresh import Refresher
from crowdal.campaigns.service import Service
from crowdal.store.schema import open_database

CLASSES = ["cat", "dog"]


def pets(count):
    """Item n is about a cat if n is even."""
    texts = [f"{CLASSES[number % 2]} number {number}" for number in range(count)]
    return pd.DataFrame({"item": [f"i{number}" for number in range(count)], "text": texts})


def right_label(task):
    return task["content"]["text"].split()[0]


def wrong_label(task):
    return CLASSES[1 - CLASSES.index(right_label(task))]


def create_pets(database_url, items=10, budget=1000, name="pets", **settings):
    settings.setdefault("features", "none")
    return Campaign.create(name, pets(items), CLASSES, budget, db=database_url, **settings)


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


class Process:
    """What one server process holds, on a clock that the test moves."""

    def __init__(self, database_url, clock, name="pets"):
        self.service = Service(open_database(database_url), clock=clock)
        self.campaign_id = self.service.find(name)
        self._refresher = Refresher(self.service)

    def annotator(self, invitation):
        return Labeling(self.service, identify(self.service, invitation.token), "http://test")

    def refresh(self):
        self._refresher.refresh(self.campaign_id)


def query(database_url, sql):
    with closing(open_database(database_url)) as database, database.read() as connection:
        return connection.execute(text(sql)).all()


def audit(database_url):
    with closing(open_database(database_url)) as database:
        audit_database(database)


def audit_database(database):
    """Check the only campaign's totals, budget and cap against its rows."""
    with database.read() as connection:

        def rows(sql):
            return connection.execute(text(sql)).all()

        (campaign,) = rows("SELECT * FROM campaigns")
        people = {row.number: row for row in rows("SELECT * FROM annotators")}
        open_tasks = rows("SELECT * FROM tasks WHERE state = 'open'")
        answered = rows("SELECT id FROM tasks WHERE state = 'answered'")
        live = rows("SELECT * FROM answers WHERE superseded_at IS NULL")
        charges = rows("SELECT * FROM ledger")

    assert campaign.spent == sum(charge.amount for charge in charges)
    assert campaign.spent == sum(person.earned for person in people.values())
    assert campaign.reserved == sum(task.price for task in open_tasks)
    assert campaign.spent + campaign.reserved <= campaign.budget
    assert campaign.n_open == len(open_tasks)
    assert campaign.n_answers == len(live) == sum(person.n_answers for person in people.values())
    paid = [charge.task_id for charge in charges if charge.kind == "answer"]
    assert len(set(paid)) == len(paid)
    assert sorted(row.task_id for row in live) == sorted(task.id for task in answered)

    counted = [row for row in live if people[row.annotator].pause_reason is None]
    taken = Counter(row.question_id for row in [*counted, *open_tasks])
    cap = json.loads(campaign.settings)["policy"]["max_answers"]
    assert max(taken.values(), default=0) <= cap
