"""Drive the real server over HTTP with a simulated crowd, beside the simulation of that crowd.

The server never sees the truth. One client plays every annotator in turn, as fast as it can.
"""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack

import common
import numpy as np
import pandas as pd
from server import serving

from crowdal import Campaign, Client
from crowdal.simulation.spec_file import load_spec
from crowdal.simulation.study import Study


def live(study, content, budget, seed):
    """The share of the pool that is right once the server's campaign is done."""
    pool, crowd = study.pool, study.source(seed)
    items = pd.DataFrame({"row": [str(row) for row in range(crowd.n_items)], **content})
    with ExitStack() as stack:
        url = f"sqlite:///{stack.enter_context(tempfile.TemporaryDirectory())}/live.db"
        settings = {"show": "row", "features": list(content), "seed": seed}
        campaign = Campaign.create(
            "live", items, pool.label_type.classes, budget, db=url, **settings
        )
        stack.enter_context(campaign)
        tokens = [campaign.add_annotator(name).token for name in crowd.names]
        _, port, _ = stack.enter_context(serving(url))
        clients = [stack.enter_context(Client(f"http://127.0.0.1:{port}", t)) for t in tokens]
        answered, deadline = Counter(), time.time() + 600
        for now, who in crowd.arrivals():
            assert time.time() < deadline, "The campaign stalled."
            reply = clients[who].next_task()
            if task := reply.get("task"):
                said = crowd.reply(who, int(task["content"]["row"]), answered[who], now)
                clients[who].answer(task["id"], said.value, next=False)
                answered[who] += 1
            elif reply["status"] == "done" and campaign.status()["state"] == "done":
                break
        truth = [pool.truth[item] for item in range(crowd.n_items)]
        return np.mean(campaign.labels().label == truth)


def digits(seed):
    data = common.digits(seed)
    return data.study, common.pixel_columns(data.pool_pixels), 250


def no_content(seed):
    return Study(common.blank_pool(600, 4), load_spec("mixed")), {}, 1200


def row(title, case, seeds):
    simulated, served = [], []
    for seed in range(seeds):
        study, content, budget = case(seed)
        simulated.append(study.pool.score(study.run(common.answers(budget), seed).fit.labels))
        served.append(live(study, content, budget, seed))
    difference = np.subtract(served, simulated)
    return title, budget, *map(common.percent, (simulated, served, difference))


def main():
    seeds = common.parser(__doc__, seeds=5).parse_args().seeds
    cases = {"digits, 898 items": digits, "no content, 600 items, 4 classes": no_content}
    common.print_table(
        ["pool, with the mixed crowd", "answers", "simulation", "over HTTP", "difference"],
        (row(title, case, seeds) for title, case in cases.items()),
    )


if __name__ == "__main__":
    main()
