import pandas as pd
import pytest
from PIL import Image

from crowdal import Campaign
from crowdal.errors import ConflictError, InputError
from tests.support.campaigns import CLASSES, pets
from tests.support.server import wait_until


def ended(campaign):
    wait_until(lambda: all(job["state"] in ("done", "failed") for job in campaign.jobs()))
    return campaign.jobs()[-1]


def test_files_travel_through_the_database(create, start_jobs, tmp_path):
    campaign, upload = create(items=2), tmp_path / "upload.csv"
    pets(5).to_csv(upload, index=False)
    campaign.submit_import("add-items", upload)
    upload.unlink()
    assert campaign.status()["waiting_for_worker"]
    start_jobs()
    assert ended(campaign)["message"] == "3 new, 2 already there"

    upload.write_text("item,annotator,label\ni4,x,cat\ni3,x,dog\n")
    campaign.submit_import("import", upload)
    ended(campaign)
    job = campaign.submit_export("labels.jsonl")
    assert ended(campaign)["message"] == "5 rows"
    labels = pd.read_json(campaign.fetch_export(job, tmp_path), lines=True)
    assert list(labels.label[3:]) == ["dog", "cat"]


def test_a_bad_file_fails_with_its_line_and_imports_nothing(create, start_jobs, tmp_path):
    campaign, upload = create(), tmp_path / "upload.csv"
    upload.write_text("item,annotator,label\ni0,x,cat\ni1,x,fox\n")
    campaign.submit_import("import", upload)
    job = campaign.submit_export("out.csv", "answers")
    with pytest.raises(ConflictError, match="waiting"):
        campaign.fetch_export(job, tmp_path)
    start_jobs()
    ended(campaign)
    failed = campaign.jobs()[0]
    assert (failed["state"], failed["message"][:19]) == ("failed", "upload.csv, line 3:")
    assert campaign.status()["answers"] == 0


def test_an_upload_cannot_name_a_workers_files(sqlite_url, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "a.png")
    (upload := tmp_path / "items.csv").write_text("image\na.png\n")
    with (
        Campaign.create("pets", upload, CLASSES, 1, db=sqlite_url) as campaign,
        pytest.raises(InputError, match="background"),
    ):
        campaign.submit_import("add-items", upload)
