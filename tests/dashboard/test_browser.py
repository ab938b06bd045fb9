"""The dashboard in a real browser. Any console error, policy violation or outside request fails a test."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.server.support import TOKEN
from tests.support import at, said, texts

pytestmark = pytest.mark.database("sqlite")
expect.set_options(timeout=10_000)

CAT, BIKE = "My cat is called Miso", "My bicycle is a green Brompton"
PHONE = {"width": 360, "height": 740}


def click(scope, name, role="button"):
    scope.get_by_role(role, name=name, exact=True).click()


def shown(page):
    return page.locator("main .words")


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")


def settle(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def moved_house(memory):
    old = memory.store("I live in Leeds", valid_from=at("2025-01-10")).id
    return old, memory.store("I live in Glasgow", valid_from=at("2026-03-01"), supersedes=old).id


def test_search_finds_by_meaning_explains_itself_and_counts_as_no_use(visit, memory):
    cat = memory.store(CAT).id
    moved_house(memory)
    page = visit(memory)
    expect(shown(page)).to_have_text(["I live in Glasgow", CAT])

    page.get_by_label("Search memories").fill("the name of my pet")
    expect(shown(page).first).to_have_text(CAT)
    page.get_by_label("Explain the results").check()
    expect(page.locator(".signals").first).to_contain_text("Similar meaning")
    page.get_by_text("Replaced by a newer version").click()
    expect(page.get_by_text("I live in Leeds")).to_be_visible()

    click(page, "Graph", "link")
    page.go_back()
    expect(page.get_by_label("Search memories")).to_have_value("the name of my pet")
    expect(shown(page).first).to_have_text(CAT)
    assert memory.get(cat).access_count == 0


def test_a_late_reply_does_not_replace_a_newer_one(visit, memory):
    memory.store(CAT)
    memory.store(BIKE)
    page = visit(memory)
    held = []
    page.route("**/search", lambda route: held.append(route), times=1)
    with page.expect_request("**/search"):
        page.get_by_label("Search memories").fill("cat")
    page.get_by_label("Search memories").fill("bicycle")
    expect(page.get_by_label("Close matches").locator(".words").first).to_have_text(BIKE)

    held[0].fulfill(response=held[0].fetch())
    page.wait_for_timeout(200)
    assert shown(page).first.inner_text() == BIKE


def test_add_edit_and_erase(visit, memory):
    page = visit(memory)
    expect(page.get_by_text("recallery connect claude-code --url http://127.0.0.1")).to_be_visible()
    dialog = page.get_by_role("dialog")

    click(page, "Add a memory")
    page.keyboard.type(CAT)
    click(dialog, "Add")
    click(page, "Edit")
    dialog.get_by_label("Text").fill("My cat is called Tofu")
    click(dialog, "Save")
    expect(shown(page)).to_have_text(["My cat is called Tofu"])
    assert texts(memory.history(memory.list().items[0].id)) == [CAT, "My cat is called Tofu"]

    click(page, "Delete")
    page.keyboard.press("Enter")  # The focus starts on Cancel.
    expect(dialog).to_have_count(0)
    assert memory.status().memories == 1
    click(page, "Delete")
    dialog.get_by_label("Erase it").check()
    click(dialog, "Erase for good")
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    assert memory.status().rows == 0


def test_a_refused_edit_shows_the_reason_and_keeps_the_text(visit, memory, errors):
    cat = memory.store(CAT).id
    page = visit(memory)
    click(page, "Edit")
    newer = memory.edit(cat, content="My cat is called Bean")
    page.get_by_label("Text").fill("My cat is called Tofu")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text(newer.id)
    expect(page.get_by_label("Text")).to_have_value("My cat is called Tofu")
    assert "409" in errors.pop()


def test_what_was_true_then_and_restoring_it(visit, memory):
    moved_house(memory)
    page = visit(memory, "history")
    page.get_by_label("What was true on").fill("2025-06-01")
    expect(shown(page)).to_have_text(["I live in Leeds"])

    click(page.locator("main"), "History", "link")
    expect(shown(page)).to_have_text(["I live in Glasgow", "I live in Leeds"])
    click(page, "Restore")
    page.get_by_label("Delete “I live in Glasgow”").check()
    click(page.get_by_role("dialog"), "Restore")
    expect(page.locator(".version[data-current] .words")).to_have_text(["I live in Leeds"])
    assert texts(memory.list(status="all")) == ["I live in Leeds"]


def test_review_by_keyboard_and_in_bulk_up_to_the_cap(visit, memory, errors):
    memory.review.configure("helpdesk", max_memories=2)
    proposed = ["User wants invoices as PDF", "User owns a kayak", "User speaks Welsh", "User plays the oboe"]
    for text in proposed:
        memory.review.propose("helpdesk", "ana", text, source_message=f"They said: {text}")
    page = visit(memory, "review")
    rows = page.locator(".proposal")
    expect(rows.first).to_contain_text("They said: User wants invoices as PDF")

    rows.first.press("a")
    expect(rows).to_have_count(3)
    page.keyboard.press("r")
    expect(rows).to_have_count(2)
    page.get_by_label("Select all").check()
    click(page, "Approve selected")

    expect(rows.get_by_role("alert")).to_contain_text("limit")
    expect(page.get_by_text("2 of 2, full")).to_be_visible()
    assert texts(memory.review.approved("helpdesk")) == [proposed[0], proposed[2]]
    assert texts(memory.review.pending()) == [proposed[3]]
    assert "409" in errors.pop()


def test_signing_in_keeps_the_key_out_of_every_address(visit, open_memory, errors):
    memory = open_memory(server={"auth_token": TOKEN})
    memory.store(CAT)
    page = visit(memory)
    addresses = []
    page.on("request", lambda sent: addresses.append(sent.url))

    sign_in(page, "a wrong guess")
    expect(page.get_by_role("alert")).to_contain_text("wrong, expired or revoked")
    sign_in(page, TOKEN)
    expect(shown(page)).to_have_text([CAT])
    page.reload()
    expect(shown(page)).to_have_text([CAT])
    assert not any(TOKEN in address for address in [*addresses, page.url])

    settle(page)
    click(page, "Sign out")
    page.reload()
    expect(page.get_by_label("Key")).to_be_visible()
    assert "401" in errors.pop()


def test_a_reader_is_offered_nothing_that_it_may_not_do(visit, open_memory):
    memory = open_memory(server={"auth_token": TOKEN})
    memory.store(CAT, stream="ana")
    memory.store(BIKE, stream="bo")
    memory.review.propose("helpdesk", "ana", "User owns a kayak")
    page = visit(memory)
    sign_in(page, memory.keys.create("wall", role="reader", streams=["ana"], user_id="ana").secret)
    expect(shown(page)).to_have_text([CAT])
    expect(page.get_by_label("Stream").locator("option")).to_have_text(["ana", "helpdesk, for ana"])

    for view, landmark in (("Memories", CAT), ("Review", "0 of 50"), ("Health", "Found by meaning")):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_text(landmark)).to_be_visible()
        expect(page.locator("main button")).to_have_count(0)


def test_the_first_key_signs_its_maker_in(visit, memory):
    page = visit(memory, "health")
    click(page, "Make a key")
    page.get_by_label("Name").fill("laptop")
    click(page, "Make the key")
    secret = page.locator("dialog code").inner_text()
    click(page, "Done")
    expect(page.get_by_text("Signed in as an admin")).to_be_visible()
    assert memory.authenticate(secret).is_admin


def test_an_admin_changes_settings_and_a_revoked_key_is_asked_for_again(visit, open_memory, errors):
    memory = open_memory(server={"auth_token": TOKEN})
    memory.store(CAT)
    memory.review.configure("help/desk", max_memories=2)
    page = visit(memory, "review")
    sign_in(page, memory.keys.create("laptop", role="admin").secret)
    click(page, "Settings")
    page.get_by_label("Most memories").fill("7")
    page.get_by_label("Context").uncheck()
    click(page, "Save")
    expect(page.get_by_text("The limit is 7")).to_be_visible()
    assert list(memory.review.settings("help/desk").memory_types) == ["preference", "fact"]

    click(page, "Health", "link")
    click(page, "Pause all")
    click(page, "Turn review on")
    for changed in ("Resume all", "Turn review off"):
        expect(page.get_by_role("button", name=changed)).to_be_visible()
    assert memory.upkeep.workers().paused and memory.store(BIKE).status == "pending"

    click(page, "Revoke")
    click(page.get_by_role("dialog"), "Revoke")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    assert "401" in errors.pop()


def test_filters_narrow_both_the_list_and_a_search(visit, memory):
    moved_house(memory)
    memory.ingest(said("Is it raining where you live?"), date="2024-05-01", extract=False)
    page = visit(memory)
    for query in ("", "live"):
        page.get_by_label("Search memories").fill(query)
        page.get_by_label("Status").select_option("No longer current")
        expect(shown(page)).to_have_text(["I live in Leeds"])
        page.get_by_label("Type").select_option("Message")
        page.get_by_label("Status").select_option("Current")
        expect(shown(page)).to_have_text(["Is it raining where you live?"])
        page.get_by_label("From").fill("2025-01-01")
        click(page, "Clear the filters", "link")
        expect(shown(page)).to_have_count(2)


def test_markup_stays_text_in_every_view(visit, memory):
    # Real tags are removed when a memory is stored, but not from code.
    markup = "<i id=planted>x</i>"
    text = f"Marta wrote `{markup}` on the page"
    memory.store(text, relations=[{"subject": "Marta", "relation": "uses", "object": markup}], metadata={markup: 1})
    memory.ingest(said(text, speaker=markup), extract=False)
    memory.review.propose(markup, markup, text, source_message=text)
    message = memory.list(fact_type="message").items[0].id
    page = visit(memory)
    base = page.url.partition("#")[0]

    for address in ("memories", "memories?q=Marta&why=1", f"conversation?id={message}", f"history?id={message}",
                    "review", "graph", "preview"):  # fmt: skip
        page.goto(f"{base}#/{address}")
        settle(page)
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator("#planted").count() == 0


def test_paging_goes_both_ways_and_a_message_opens_in_its_conversation(visit, memory):
    memory.ingest(said(*(f"Note {number}" for number in range(55))), extract=False)
    page = visit(memory)
    click(page, "Older", "link")
    expect(shown(page)).to_have_text([f"Note {number}" for number in range(4, -1, -1)])
    click(page, "Newer", "link")
    expect(shown(page)).to_have_count(50)
    page.get_by_role("link", name="Conversation").nth(1).click()
    expect(page.locator(".turn[aria-current] .words")).to_have_text("Note 53")
    expect(shown(page).last).to_have_text("Note 54")


def test_a_crowded_graph_stays_legible_and_leads_to_its_memories(visit, memory):
    for team in range(4):
        members = [
            {"subject": f"Colleague {team}-{n}", "relation": "member_of", "object": f"Team {team}"} for n in range(30)
        ]
        memory.store(f"The roster of team {team}", relations=members)
    page = visit(memory, "graph")
    expect(page.get_by_text("most connected of 124")).to_be_visible()
    expect(page.locator(".node")).to_have_count(24)
    boxes = page.locator(".node rect").evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]

    click(page, "Team 2", "link")
    expect(page.get_by_role("heading", name="Memories about Team 2")).to_be_visible()
    click(page, "Colleague 2-0 member of Team 2")
    expect(page.get_by_role("heading", name="Colleague 2-0 member of Team 2")).to_be_visible()
    expect(shown(page)).to_have_text(["The roster of team 2"])


def test_every_view_fits_a_phone_and_the_agent_view_counts_tokens(visit, memory):
    moved_house(memory)
    memory.store(f"{BIKE}, serial {'B' * 80}")
    page = visit(memory, viewport=PHONE, color_scheme="dark")
    for view in ("Review", "History", "Graph", "Health", "Memories", "Agent"):
        click(page.get_by_label("Views"), view, "link")
        expect(page.get_by_label("Views").locator("[aria-current]")).to_contain_text(view)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view

    page.get_by_label("A message to the agent").fill("Where do I live?")
    (snippet, *_) = memory.prompts.ambient("Where do I live?").snippets
    expect(page.locator(".memory").first).to_contain_text(snippet.text)
    expect(page.locator(".memory").first).to_contain_text(f"{snippet.tokens} tokens")
    pack = memory.prompts.context("Where do I live?")
    expect(page.get_by_text(f"{pack.total_tokens} of 4,000 tokens")).to_be_visible()
