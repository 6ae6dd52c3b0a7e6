"""Any sequence of actions, through two processes, keeps the budget, the cap and the pay right."""

from contextlib import ExitStack, suppress
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdal.errors import ConflictError, ExpiredError
from tests.support.campaigns import Clock, Process, audit_database, create_pets

PRICES = [1, 1, 2, 0]
ACTIONS = ["next", "next", "answer", "answer", "skip", "undo", "expire", "budget", "refresh"]
steps = st.tuples(
    st.sampled_from(ACTIONS), st.integers(0, 1), st.integers(0, 3), st.integers(0, 11)
)
names = count()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    script=st.lists(steps, min_size=40, max_size=60),
    policy=st.sampled_from([{"policy": "overlap:2"}, {"max_answers": 2}]),
)
def test_promises_hold_whatever_happens(database_url, script, policy):
    name, clock = f"pets{next(names)}", Clock()
    with ExitStack() as stack:
        campaign = stack.enter_context(create_pets(database_url, 3, 6, name, **policy))
        stack.callback(campaign.delete)
        people = [campaign.add_annotator(f"a{n}", price=price) for n, price in enumerate(PRICES)]
        processes = [Process(database_url, clock, name) for _ in range(2)]
        for process in processes:
            stack.callback(process.service.database.close)
        given_to = [{} for _ in people]

        for action, where, who, number in script:
            annotator, tasks = processes[where].annotator(people[who]), list(given_to[who].values())
            reply = None
            with suppress(ConflictError, ExpiredError):
                if action == "expire":
                    clock.now += 601
                elif action == "budget":
                    campaign.set_budget(number)
                elif action == "refresh":
                    processes[where].refresh()
                elif action == "next" or not tasks:
                    reply = annotator.next_task()
                elif action == "answer":
                    reply = annotator.answer(tasks[-1 - number % len(tasks)], "cat")
                else:
                    reply = getattr(annotator, action)(tasks[-1 - number % len(tasks)])
            if reply and (task := reply.body.get("task")):
                assert given_to[who].setdefault(task["content"]["text"], task["id"]) == task["id"]
            audit_database(processes[0].service.database)
