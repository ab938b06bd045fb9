import pytest

from recallery import Conflict, InvalidValue, NotFound
from tests.support import at, said, texts

pytestmark = pytest.mark.through_client


def test_compatible_facts_all_stay_current(memory):
    statements = ["I work at the harbour office", "I like plums", "I run the harbour office chess club", "I like figs"]

    assert [memory.store(text).superseded for text in statements] == [[]] * 4
    assert texts(memory.list()) == statements[::-1]


def test_a_replacement_keeps_the_old_fact_in_history(memory, clock):
    porto = memory.store("I live in Porto")
    clock.advance(days=30)
    ghent = memory.store("I have moved to Ghent")

    old, new = memory.history(porto.id)
    assert ghent.superseded == [porto.id]
    assert (old.is_latest, old.superseded_by, old.valid_until, new.version) == (False, ghent.id, clock.now - 1, 2)
    assert texts(memory.search("where do I live?")) == ["I have moved to Ghent"]
    assert texts(memory.search("where do I live?", valid_at=clock.now - 1)) == ["I live in Porto"]
    assert texts(memory.search("where do I live?", include_superseded=True)) == [new.content, old.content]


def test_statements_take_their_place_by_date_not_by_arrival(memory):
    for city, year in (("Linz", 2022), ("Ghent", 2025), ("Porto", 2020), ("Graz", 2024)):
        last = memory.store(f"I live in {city}", valid_from=at(f"{year}-01-01"))

    history = memory.history(last.id)
    assert [(version.version, version.content[10:]) for version in history] == list(
        enumerate(["Porto", "Linz", "Graz", "Ghent"], 1)
    )
    for year, city in ((2021, "Porto"), (2023, "Linz"), (2024, "Graz"), (2026, "Ghent")):
        assert texts(memory.search("where do I live?", valid_at=at(f"{year}-06-01"))) == [f"I live in {city}"]


def test_a_fact_that_was_said_again_outlasts_older_news(memory):
    memory.store("I live in Porto", valid_from=at("2020-01-01"))
    memory.store("I live in Porto")
    memory.store("I live in Ghent", valid_from=at("2022-01-01"))

    assert texts(memory.list()) == ["I live in Porto"]


@pytest.mark.parametrize("validity", [{"valid_from": at("2030-01-01")}, {"valid_until": at("2026-07-01")}])
def test_a_future_or_passing_statement_replaces_nothing(memory, validity):
    memory.store("I live in Porto")

    assert memory.store("I live in Ghent", **validity).superseded == []


def test_users_never_replace_each_other(memory):
    graz = memory.store("I live in Graz", user_id="a")
    memory.store("I live in Linz", user_id="b")
    memory.store("The office is closed on Sundays")

    assert len(memory.list().items) == 3
    assert texts(memory.search("where do I live?", user_id="a")) == [
        "I live in Graz",
        "The office is closed on Sundays",
    ]
    with pytest.raises(InvalidValue, match="user_id"):
        memory.store("I live in Wels", user_id="b", supersedes=graz.id)
    with pytest.raises(NotFound):
        memory.get(graz.id, user_id="b")


def test_a_caller_can_name_what_is_replaced(memory):
    named = [memory.store(text).id for text in ("Standup notes go in the wiki", "Retro notes go in the drive")]
    new = memory.store("All notes go in the handbook", supersedes=named)

    assert new.superseded == named
    assert len(memory.history(named[1])) == 3
    with pytest.raises(Conflict, match=new.id):
        memory.store("Notes go nowhere", supersedes=named[0])
    with pytest.raises(NotFound):
        memory.store("Notes go nowhere", stream="other", supersedes=new.id)


def test_a_repeat_still_replaces_what_it_names(memory):
    old, new = memory.store("Lunch is brought in"), memory.store("Everyone eats out")

    again = memory.store("Everyone eats out", supersedes=old.id)

    assert (again.id, again.superseded) == (new.id, [old.id])


def test_an_edit_is_a_new_version_that_keeps_the_metadata(memory):
    first = memory.store("Dentist on Monday", metadata={"calendar": "home"})

    edited = memory.edit(first.id, content="Dentist on Friday")

    assert (edited.version, edited.metadata) == (2, {"calendar": "home"})
    assert [hit.id for hit in memory.search("dentist Friday", metadata={"calendar": "home"})] == [edited.id]
    assert texts(memory.history(edited.id)) == ["Dentist on Monday", "Dentist on Friday"]
    assert memory.edit(edited.id, content="Dentist on Friday").id == edited.id
    with pytest.raises(Conflict):
        memory.edit(first.id, content="Dentist on Sunday")


def test_an_edited_message_keeps_its_place_and_gets_new_facts(memory):
    memory.ingest(said("Hello", "I own a canoe.", "Bye"), conversation_id="c")

    edited = memory.edit(memory.search("canoe")[0].id, content="I own a kayak.")

    assert texts(memory.conversation(edited.id)) == ["Hello", "I own a kayak.", "Bye"]
    assert ["kayak" in text for text in texts(memory.search("boat", min_confidence=0))] == [True]


def test_restoring_makes_both_current_for_good(memory):
    porto = memory.store("I live in Porto")
    ghent = memory.store("I live in Ghent")

    restored = memory.restore(porto.id)

    assert (restored.is_latest, restored.valid_until, restored.superseded_by) == (True, None, None)
    assert {hit.id for hit in memory.search("where do I live?")} == {porto.id, ghent.id}
    with pytest.raises(Conflict):
        memory.restore(porto.id)
    assert memory.erase(porto.id).ids == [porto.id]


def test_deleting_the_newer_version_does_not_revive_the_older(memory):
    porto = memory.store("I live in Porto")
    memory.delete(memory.store("I live in Ghent").id)

    assert texts(memory.search("where do I live?")) == []
    assert texts(memory.history(porto.id)) == ["I live in Porto"]
