"""Removed text must not live on in a repeat, an old version, a merge, a quote or a waiting edit."""

import pytest

from recallery import Conflict
from recallery.access.gate import Caller
from tests.support import files_holding, said, texts

STREAM = "__user_default__"


def everything(memory, **scope):
    return repr(memory.list(status="all", **scope).items)


def fact_about(memory, name):
    (fact,) = memory.search(name, entity=name, min_confidence=0)
    return fact


def unreviewed(memory):
    memory.review.require(STREAM)
    return memory.acting_as(Caller("agent", "writer", can_review=False))


@pytest.mark.parametrize("remove", ["delete", "erase"])
def test_removing_a_fact_blanks_it_wherever_it_was_said(memory, data_dir, remove):
    memory.ingest(said("I live in Zorvath. I own a canoe."))
    memory.ingest(said("Hello again. I live in Zorvath."))
    memory.edit(memory.search("canoe")[0].id, content="I live in Zorvath. I own a kayak.")

    getattr(memory, remove)(fact_about(memory, "Zorvath").id)

    assert "Zorvath" not in everything(memory)
    assert "Hello again" in everything(memory) and "kayak" in everything(memory)
    assert remove == "delete" or files_holding(data_dir, "zorvath") == []


def test_erasing_takes_the_deleted_copies_of_the_same_text(memory, data_dir):
    memory.delete(memory.store("The boat is Zorvath").id)
    kept = memory.store("The boat is Zorvath", stream="other")

    memory.erase(memory.store("The boat is Zorvath").id)

    assert memory.get(kept.id)
    memory.purge("other")
    assert files_holding(data_dir, "zorvath") == []


def test_a_merge_goes_with_the_last_of_its_originals(memory):
    first, second = memory.store("I like Zorvath tea"), memory.store("i like zorvath tea.")
    assert memory.upkeep.dream().facts_merged == 2

    memory.delete(first.id)
    assert len(memory.search("tea")) == 1
    memory.delete(second.id)

    assert texts(memory.list(status="all")) == []


def test_the_originals_go_with_their_merge(memory):
    memory.store("I like Zorvath tea"), memory.store("i like zorvath tea.")
    memory.upkeep.dream()

    memory.delete(memory.search("tea")[0].id)

    assert texts(memory.list(status="all")) == []


def test_a_deleted_proposal_is_no_longer_quoted_by_its_siblings(memory):
    memory.review.configure("helpdesk", auto_approve=True)
    home, _ = memory.review.observe("helpdesk", "u", "I live in Zorvath. I own a canoe.")

    memory.review.withdraw(home.id)

    left = everything(memory, agent_id="helpdesk", user_id="u")
    assert "canoe" in left and "Zorvath" not in left


@pytest.mark.database("sqlite")
def test_a_rejected_proposal_is_erased_in_time_from_its_siblings_too(memory, clock, data_dir):
    home, canoe = memory.review.observe("helpdesk", "u", "I live in Zorvath. I own a canoe.")
    memory.review.reject(home.id)
    memory.review.approve(canoe.id)

    clock.advance(days=31)
    memory.upkeep.run("purge")

    assert "Zorvath" not in everything(memory, agent_id="helpdesk", user_id="u")


def test_a_waiting_edit_goes_with_the_memory_that_it_edits(memory):
    stored = memory.store("The boat is Zorvath")
    waiting = unreviewed(memory).edit(stored.id, metadata={"kind": "boat"})

    memory.delete(stored.id)

    assert texts(memory.list(status="all")) == []
    with pytest.raises(Conflict):
        memory.review.approve(waiting.id)


def test_a_waiting_edit_of_a_message_does_not_bring_back_a_deleted_fact(memory):
    memory.ingest(said("I live in Zorvath. I own a canoe."))
    unreviewed(memory).edit(memory.search("canoe")[0].id, metadata={"kind": "intro"})

    memory.delete(fact_about(memory, "Zorvath").id)

    assert "Zorvath" not in everything(memory)


def test_an_edit_that_another_has_overtaken_cannot_be_approved(memory):
    stored = memory.store("Dentist on Monday")
    waiting = unreviewed(memory).edit(stored.id, content="Dentist at noon on Monday")
    memory.edit(stored.id, content="Dentist on Friday")

    with pytest.raises(Conflict, match="changed"):
        memory.review.approve(waiting.id)

    assert texts(memory.list()) == ["Dentist on Friday"]


def test_erasing_leaves_the_topics_of_other_memories(memory):
    gone, kept = memory.store("I like to cook pasta"), memory.store("I like to cook soup")
    memory.upkeep.run("clustering")
    topic = memory.get(kept.id).topic

    memory.erase(gone.id)

    assert topic is not None and memory.get(kept.id).topic == topic


@pytest.mark.database("sqlite")
def test_a_fact_is_erased_from_a_message_that_was_edited_long_ago(memory, clock, data_dir):
    memory.ingest(said("I live in Zorvath. I own a canoe."))
    memory.edit(memory.search("canoe")[0].id, content="Hi! I live in Zorvath. I own a kayak.")
    clock.advance(days=31)
    memory.upkeep.run("purge")

    memory.erase(fact_about(memory, "Zorvath").id)

    assert files_holding(data_dir, "zorvath") == []
    assert "canoe" in everything(memory)


@pytest.mark.parametrize("removed", ["message", "edit"])
def test_an_edit_is_no_copy_of_a_fact_that_it_merely_replaced(memory, removed):
    memory.ingest(said("I live in Porto."))
    ids = {"message": memory.search("Porto")[0].id}
    ids["edit"] = memory.edit(memory.store("To be filled in").id, content="I live in Ghent").id

    (memory.erase if removed == "message" else memory.delete)(ids.pop(removed))

    assert [record.id for record in memory.list().items] == [*ids.values()]
