"""A campaign in memory that a test drives one step at a time."""

import numpy as np

from crowdal.engine.decisions import Arrival, Pick
from crowdal.engine.events import Event, Happening
from crowdal.engine.plan import Plan
from crowdal.engine.policy import Policy
from crowdal.engine.refresh import Engine
from crowdal.engine.scheduler import Scheduler
from crowdal.engine.snapshot import AnswerLog, Member, Snapshot
from crowdal.money import UNIT
from crowdal.questions.kinds import label_type
from crowdal.questions.question import plain_question


class Bench:
    """`skills` are the annotators' accuracies. Item i is of class i modulo their number."""

    def __init__(self, skills, n_items=40, n_classes=3, budget=10**6, features=None, **policy):
        self.skills, self.n_items, self.budget = list(skills), n_items, budget * UNIT
        self.members = [Member(UNIT) for _ in self.skills]
        self.classes = [f"c{code}" for code in range(n_classes)]
        self.label_type, self.policy = label_type("single-choice", self.classes), Policy(**policy)
        self.engine, self.features = Engine(self.label_type, self.policy), features
        self.scheduler = Scheduler(self.label_type, self.policy, None, n_items)
        self.rng = np.random.default_rng(0)
        self.now, self.spent = 0.0, 0
        self.answers, self.open, self.passed, self.skipped, self.reasons = [], [], [], [], []
        self.gold, self.reviewed, self.paused, self.sizes = {}, {}, {}, None

    def truth(self, item):
        return self.classes[item % len(self.classes)]

    def ask(self, who, answerable=None):
        self.now += 0.01
        arrival = Arrival(who, self.members[who], self.now, self.budget - self.spent, answerable)
        return self.scheduler.pick(arrival)

    def take(self, who):
        """Lease the next task and return its item."""
        (item,) = self.ask(who).question.items
        self.lease(who, item)
        return item

    def lease(self, who, item):
        self.open.append((item, who))
        self.tell(Happening.LEASED, who, item)

    def release(self, who, item, skipped=False):
        self.open.remove((item, who))
        self.passed.append((item, who))
        self.skipped += [item] * skipped
        self.tell(Happening.RELEASED, who, item, skipped=skipped)

    def answer(self, who, item, value=None, seconds=np.nan):
        if (item, who) not in self.open:
            self.lease(who, item)
        if value is None:
            wrong = [name for name in self.classes if name != self.truth(item)]
            right = self.rng.random() < self.skills[who]
            value = self.truth(item) if right else wrong[self.rng.integers(len(wrong))]
        self.now += 0.01
        self.spent += self.members[who].price
        self.open.remove((item, who))
        self.answers.append((item, who, value, self.now, seconds))
        self.tell(Happening.ANSWERED, who, item, value=value)

    def fill(self, items, annotators=None):
        """Have everyone answer these items, and refresh."""
        for item in items:
            for who in annotators or range(len(self.skills)):
                self.answer(who, item)
        return self.refresh()

    def tell(self, kind, who, item, **details):
        self.scheduler.apply(Event(kind, plain_question(item), who, self.now, **details))

    def step(self, who):
        """Ask, answer any task, and refresh if that is due. Returns the status."""
        reply = self.ask(who)
        if isinstance(reply, Pick):
            self.reasons.append(reply.reason)
            self.answer(who, reply.question.items[0])
        if self.scheduler.staleness >= 1:
            self.refresh()
        return "task" if isinstance(reply, Pick) else reply.status

    def play(self, annotators=None, rounds=2000):
        """Go round as a script would, until nobody works or waits. Returns each round."""
        history = []
        for _ in range(rounds):
            history.append([self.step(who) for who in annotators or range(len(self.skills))])
            if {"task", "wait"}.isdisjoint(history[-1]) or self.spent >= self.budget:
                break
        return history

    def snapshot(self):
        item, who, value, time, seconds = ([row[n] for row in self.answers] for n in range(5))
        whole = (np.array(column, np.int64) for column in (item, who))
        at_random = np.ones(len(item), bool)
        log = AnswerLog(*whole, value, np.array(time), np.array(seconds), at_random)
        pairs = (np.array(rows, np.int64).reshape(-1, 2) for rows in (self.open, self.passed))
        return Snapshot(
            *(self.n_items, self.members, log, *pairs, self.budget, self.spent, self.now),
            *(self.gold, self.reviewed, self.paused, np.array(self.skipped, np.int64), self.sizes),
        )

    def refresh(self):
        self.outcome = self.engine.refresh(self.snapshot(), self.features)
        self.paused = self.outcome.paused
        self.scheduler = self.another_scheduler()
        return self.outcome

    def another_scheduler(self):
        plan = Plan.from_bytes(self.outcome.plan.to_bytes())
        return Scheduler(self.label_type, self.policy, plan, self.n_items)

    def progress(self):
        return self.scheduler.progress(self.members, self.budget - self.spent, self.now)

    def counts(self):
        return np.bincount([row[0] for row in self.answers], minlength=self.n_items)

    def accuracy(self):
        labels = self.refresh().fit.label_values()
        return np.mean([label == self.truth(item) for item, label in enumerate(labels)])
