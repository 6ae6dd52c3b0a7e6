from contextlib import ExitStack

from tests.support.campaigns import audit_database, query
from tests.support.cluster import FAULTS, Cluster


def test_a_campaign_finishes_through_every_fault_and_loses_nothing(postgres, redis):
    with ExitStack() as stack:
        cluster = Cluster(stack, postgres, redis)
        cluster.everything_works()
        for name, fault in FAULTS.items():
            print(name)
            fault(cluster)
            cluster.everything_works()
        cluster.finish()

        audit_database(cluster.database)
        by_people = query(cluster.url, "SELECT task_id FROM answers WHERE annotator > 0")
        assert sorted(task_id for (task_id,) in by_people) == sorted(cluster.acknowledged)
        labels = cluster.campaign.table("history")
        assert all(
            (int(i[1:]) % 2 == 0) == (label == "cat")
            for i, label in labels[["item", "label"]].to_numpy()
        )
        # Every call is charged. So is one that a dying worker had leased but not yet made.
        ((charged,),) = query(cluster.url, "SELECT count(*) FROM ledger WHERE annotator = 0")
        assert 0 <= charged - len(cluster.service.calls) <= 4
        assert "Traceback" not in cluster.server.log
