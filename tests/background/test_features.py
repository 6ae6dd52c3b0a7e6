import pandas as pd

from crowdal import Campaign
from crowdal.campaigns import feature_chunks, item_import
from tests.support.campaigns import CLASSES, pets, query
from tests.support.server import wait_until


def test_stored_chunks_give_the_same_labels_and_are_not_redone(
    create, start_jobs, database_url, monkeypatch
):
    monkeypatch.setattr(item_import, "ITEMS_PER_CHUNK", 15)
    campaign = create(items=20, features="text")
    campaign.add_items(pets(40))
    campaign.auto_refresh = False
    rows = [(f"i{n}", who, CLASSES[n % 2]) for n in range(20) for who in "xyz"]
    campaign.import_answers(pd.DataFrame(rows, columns=["item", "annotator", "label"]))
    on_the_spot = campaign.labels()
    assert list(on_the_spot.label) == CLASSES * 20

    start_jobs()
    wait_until(lambda: query(database_url, "SELECT due_at FROM jobs") == [(None,)] * 4)
    monkeypatch.delattr(feature_chunks, "prepare_chunk")
    with Campaign("pets", database_url) as reopened:
        pd.testing.assert_frame_equal(reopened.labels(), on_the_spot)
