import wave

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from tests.support.campaigns import pets, query
from tests.support.server import wait_until

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
PAST_A_BOUNCE_MS = 350


def press(page, key):
    page.wait_for_timeout(PAST_A_BOUNCE_MS)
    page.keyboard.press(key)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def item(page):
    return page.get_by_role("region", name="Item")


def expect_answers(page, count):
    expect(page.locator("#answers")).to_have_text(str(count))


def expect_screen(page, title):
    expect(page.get_by_role("heading", name=title)).to_be_visible()


def stored(campaign):
    return campaign.table("answers")["label"].tolist()


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


def test_a_whole_shift(create, visit):
    campaign = create(
        pets(2), question="Which pet?", instructions="Look.", currency="USD", price=0.05
    )
    page = visit(campaign)
    expect_screen(page, "Which pet?")
    expect(page.get_by_text("Look.")).to_be_visible()
    page.keyboard.press("2")
    expect(page.get_by_role("banner")).to_contain_text("$0.05 earned")
    button(page, "cat").click()
    expect_screen(page, "All done")
    assert stored(campaign) == ["dog", "cat"]

    page.keyboard.press("u")
    expect_screen(page, "Which pet?")
    expect_answers(page, 1)


def test_the_first_load_is_small_and_all_from_this_server(create, visit, server):
    loads = visit(create()).evaluate(
        "performance.getEntries().filter(e => e.transferSize).map(e => [e.name, e.transferSize])"
    )
    assert all(url.startswith(server.url) for url, _ in loads)
    assert 0 < sum(size for _, size in loads) < 100_000


def test_earnings_show_only_with_a_currency_and_a_wage_shows_its_limit(create, visit):
    expect(visit(create()).get_by_text("earned")).to_be_hidden()
    page = visit(create(currency="EUR", wage=12, paid_seconds=90))
    expect(page.get_by_role("banner")).to_contain_text("€12.00 per hour, for up to 90 s per item")


def test_undo_survives_a_reload_and_returns_to_the_interrupted_item(create, visit):
    campaign = create()
    page = visit(campaign)
    first = item(page).inner_text()
    expect(button(page, "Undo")).to_be_disabled()
    page.keyboard.press("1")
    expect_answers(page, 1)
    page.reload()
    second = item(page).inner_text()
    button(page, "Undo").click()
    expect(item(page)).to_have_text(first)
    page.keyboard.press("2")
    expect(page.locator("#receipt")).to_have_text("Last answer saved: dog")
    expect(item(page)).to_have_text(second)
    assert (campaign.status()["answers"], campaign.status()["spent"]) == (1, "1")


def test_skip_and_flag(create, visit, shared_url):
    campaign = create()
    page = visit(campaign)
    first = item(page).inner_text()
    page.keyboard.press("f")
    page.keyboard.type("1 is unsure")
    button(page, "Send flag").click()
    expect(page.locator("#receipt")).to_contain_text("Flag sent")
    assert query(shared_url, "SELECT comment FROM flags") == [("1 is unsure",)]
    page.keyboard.press("s")
    expect(item(page)).not_to_have_text(first)
    page.keyboard.press("u")
    expect(item(page)).to_have_text(first)
    assert campaign.status()["answers"] == 0


def test_a_held_key_and_a_double_click_answer_once_each(create, visit):
    campaign = create()
    page = visit(campaign)
    page.keyboard.down("1")
    expect_answers(page, 1)
    page.wait_for_timeout(PAST_A_BOUNCE_MS)
    page.keyboard.down("1")
    page.keyboard.up("1")
    button(page, "dog").dblclick(delay=100)
    expect_answers(page, 2)
    press(page, "Enter")
    press(page, "s")
    expect(page.locator("#receipt")).to_have_text("Skipped")
    assert stored(campaign) == ["cat", "dog"]


def test_digits_are_their_own_keys_and_keys_can_be_turned_off(create, visit):
    campaign = create(classes=["0", "1", "unsure"])
    page = visit(campaign)
    page.keyboard.press("1")
    expect_answers(page, 1)
    page.keyboard.press("?")
    page.get_by_label("Use these shortcuts").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("0")
    page.wait_for_timeout(PAST_A_BOUNCE_MS)
    button(page, "unsure").click()
    expect_answers(page, 2)
    assert stored(campaign) == ["1", "unsure"]


def test_many_classes_are_searched(create, visit):
    campaign = create(classes=[*(f"topic_{n}" for n in range(500)), "discard", "Café_card", "card"])
    page = visit(campaign)
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("card")
    expect(page.get_by_role("option")).to_have_text(["card", "Café_card", "discard"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_answers(page, 1)
    page.keyboard.type("cafe ca")
    expect(page.get_by_role("option")).to_have_text(["Café_card"])
    page.keyboard.type("zz")
    expect(page.get_by_text("No class matches")).to_be_visible()
    assert stored(campaign) == ["Café_card"]


def test_users_text_stays_text(create, visit):
    markup = "<b>bold</b>"
    items = pd.DataFrame({"text": [markup], markup: [markup]})
    page = visit(create(items, [markup, "x"], show="*", question=markup, instructions=markup))
    expect(item(page).get_by_text(markup)).to_have_count(3)
    expect(button(page, markup)).to_be_visible()
    assert page.locator("b").count() == 0


def test_long_text_and_wide_rows_fit_a_phone(create, visit):
    row = {"text": "x" * 300 + " word" * 2000, **{f"column_{n}": n for n in range(60)}}
    page = visit(create(pd.DataFrame([row, row]), show="*"), **PHONE)
    assert not overflows(page)
    expect(button(page, "dog")).to_be_in_viewport(ratio=1)
    page.get_by_role("term").last.scroll_into_view_if_needed()
    button(page, "dog").tap()
    expect_answers(page, 1)
    expect(page.get_by_role("heading", level=1)).to_be_in_viewport()


def test_tiny_images_grow_and_large_ones_fit_and_zoom(create, visit, tmp_path):
    for width in (8, 3000):
        folder = tmp_path / str(width)
        folder.mkdir()
        Image.new("L", (width, width)).save(folder / "picture.png")
        page = visit(create(folder), **PHONE)
        image = item(page).locator("img")
        expect(image).to_be_visible()
        assert 200 < image.bounding_box()["width"] < 360
        image.tap()
        assert image.bounding_box()["width"] > max(400, width - 1)
        assert not overflows(page)


def test_audio_plays_by_key(create, visit, tmp_path):
    with wave.open(str(tmp_path / "clip.wav"), "wb") as clip:
        clip.setparams((1, 1, 8000, 0, "NONE", ""))
        clip.writeframes(bytes([128]) * 80_000)
    page = visit(create(tmp_path))
    expect(page.locator("audio")).to_have_js_property("duration", 10)
    page.keyboard.press("p")
    expect(page.locator("audio")).to_have_js_property("paused", False)


def test_waiting_ends_by_itself(create, visit):
    campaign = create(budget=1)
    campaign.add_annotator("bob")
    held = campaign.next_task("bob")["task"]
    page = visit(campaign)
    expect_screen(page, "Waiting")
    campaign.skip("bob", held["id"], next=False)
    expect(item(page)).to_be_visible()


def test_paused(create, visit):
    campaign = create()
    page = visit(campaign)
    campaign.pause()
    page.keyboard.press("1")
    expect_screen(page, "Paused")
    campaign.resume()
    button(page, "Check again").click()
    expect(item(page)).to_be_visible()
    expect_answers(page, 1)


def test_bad_links(create, visit):
    campaign = create()
    for token in ("", "wrong"):
        expect_screen(visit(campaign, token=token), "This link does not work")
    page = visit(campaign)
    campaign.revoke("ann")
    page.keyboard.press("1")
    expect_screen(page, "This link does not work")


def test_an_answer_outlasts_a_dead_server(create, visit, server):
    campaign = create()
    page = visit(campaign)
    server.kill()
    try:
        page.keyboard.press("2")
        expect(page.get_by_text("Connection lost")).to_be_visible()
        page.keyboard.press("1")
    finally:
        server.start()
    expect_answers(page, 1)
    expect(page.get_by_text("Connection lost")).to_be_hidden()
    assert stored(campaign) == ["dog"]


def test_an_answer_whose_reply_is_lost_is_stored_once(create, visit):
    def lose_reply(route):
        route.fetch()
        route.abort()

    campaign = create()
    page = visit(campaign)
    page.route("**/answer", lose_reply, times=1)
    page.keyboard.press("2")
    expect(page.locator("#receipt")).to_have_text("Last answer saved: dog")
    assert stored(campaign) == ["dog"]


def test_a_late_answer_is_refused_plainly(create, visit):
    campaign = create(pets(1), task_seconds=0.2)
    page = visit(campaign)
    campaign.add_annotator("bob")
    task = wait_until(lambda: campaign.next_task("bob").get("task"))
    campaign.answer("bob", task["id"], "cat")
    page.keyboard.press("2")
    expect(page.get_by_text("your answer was not saved")).to_be_visible()
    expect_screen(page, "All done")
    assert stored(campaign) == ["cat"]


def test_two_tabs_store_one_answer_and_both_move_on(create, visit):
    campaign = create()
    token = campaign.add_annotator("ann").token
    one, other = visit(campaign, token=token), visit(campaign, token=token)
    one.keyboard.press("1")
    expect_answers(one, 1)
    other.keyboard.press("2")
    expect(other.get_by_text("another tab")).to_be_visible()
    expect(item(other)).to_have_text(item(one).inner_text())
    assert stored(campaign) == ["cat"]
