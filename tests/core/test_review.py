from concurrent.futures import ThreadPoolExecutor

import pytest

from recallery import Conflict, Forbidden, InvalidValue, NotFound
from recallery.access.gate import Caller
from tests.support import files_holding, said, texts

PAIR = {"agent_id": "helpdesk", "user_id": "u-77"}


def refusal(call, *arguments, **options):
    with pytest.raises(Conflict) as caught:
        call(*arguments, **options)
    return caught.value.code


def test_a_proposal_is_found_only_once_it_is_approved(memory, clock):
    (proposal,) = memory.review.observe(*PAIR.values(), "Always send me invoices as PDF.", message_id="m-5")
    assert (proposal.status, proposal.memory_type, proposal.expires_at) == (
        "pending",
        "preference",
        clock.now + 604_800,
    )
    assert (proposal.source_message, proposal.source_message_id) == ("Always send me invoices as PDF.", "m-5")
    assert memory.search("invoices", trace=True, **PAIR).trace.stages["ranked_candidates"] == []
    assert memory.review.pending() == [proposal]

    memory.review.approve(proposal.id)
    memory.review.approve(proposal.id)

    assert [hit.id for hit in memory.search("invoices", **PAIR)] == [proposal.id]
    (approved,) = memory.review.approved("helpdesk")
    assert (approved.approved_at, approved.expires_at) == (clock.now, None)
    assert refusal(memory.review.reject, proposal.id) == "already_decided"
    assert not memory.search("invoices", agent_id="helpdesk", user_id="someone else")


def test_small_talk_other_roles_and_repeats_propose_nothing(memory):
    observe = memory.review.observe
    observe(*PAIR.values(), "I live in Porto.", message_id="1")

    assert observe(*PAIR.values(), "I own a canoe.", message_id="1") == []
    assert observe(*PAIR.values(), "I live in Porto.", message_id="2") == []
    assert (
        observe(*PAIR.values(), "Hi, how are you?") == observe(*PAIR.values(), "I own a cat.", role="assistant") == []
    )


def test_a_proposal_expires_after_a_week(memory, clock):
    proposal = memory.review.propose(*PAIR.values(), "User owns a canoe.")
    clock.advance(days=7)

    assert memory.review.pending() == memory.list(status="all", **PAIR).items == []
    assert refusal(memory.review.approve, proposal.id) == refusal(memory.review.reject, proposal.id) == "expired"
    assert memory.review.propose(*PAIR.values(), "User owns a canoe.").id != proposal.id


def test_concurrent_approvals_never_overshoot_the_cap(open_memory):
    nodes = [open_memory(), open_memory()]
    nodes[0].review.configure("helpdesk", max_memories=5)
    waiting = [nodes[0].review.propose(*PAIR.values(), f"Ticket {n} was opened.").id for n in range(50)]

    def approve(number):
        try:
            nodes[number % 2].review.approve(waiting[number])
        except Conflict as error:
            return error.code

    with ThreadPoolExecutor(50) as pool:
        outcomes = list(pool.map(approve, range(50)))

    assert (outcomes.count(None), outcomes.count("memory_limit_reached")) == (5, 45)
    assert (len(nodes[1].review.approved("helpdesk")), len(nodes[1].review.pending())) == (5, 45)


def test_at_the_cap_a_replacement_fits_and_anything_else_waits(memory):
    memory.review.configure("helpdesk", max_memories=1, auto_approve=True)
    porto = memory.store("I live in Porto", **PAIR)

    canoe = memory.store("I own a canoe", **PAIR)
    ghent = memory.store("I live in Ghent", **PAIR)

    assert (canoe.status, ghent.status, ghent.superseded) == ("pending", "stored", [porto.id])
    assert refusal(memory.restore, porto.id) == "memory_limit_reached"
    memory.review.withdraw(ghent.id)
    memory.review.withdraw(ghent.id)
    memory.review.approve(canoe.id)
    assert texts(memory.review.approved("helpdesk", "u-77")) == ["I own a canoe"]
    assert refusal(memory.review.approve, ghent.id) == "already_decided"


def test_a_proposal_supersedes_nothing_until_it_is_approved(memory):
    memory.review.approve(memory.store("I live in Porto", **PAIR).id)
    ghent = memory.store("I live in Ghent", **PAIR)
    assert texts(memory.search("home", **PAIR)) == ["I live in Porto"]

    memory.review.approve(ghent.id)

    assert texts(memory.search("home", **PAIR)) == ["I live in Ghent"]


def test_an_agents_settings_hold_whichever_way_its_stream_is_named(memory):
    first = memory.store("I own a canoe", **PAIR)
    memory.review.approve(first.id)
    assert memory.store("I own a tent", stream=first.stream).status == "pending"

    memory.review.configure("helpdesk", memory_types=["preference"])
    assert refusal(memory.review.propose, *PAIR.values(), "User owns a van.") == "memory_type_disabled"
    outcome = memory.ingest(said("I live in Porto.", "I prefer dark mode."), stream=first.stream)
    assert (outcome.stored, outcome.facts, outcome.pending) == (0, 0, 1)

    assert memory.review.configure("helpdesk", memory_enabled=False).memory_types == ("preference",)
    assert refusal(memory.store, "I prefer tea", stream=first.stream) == "memory_disabled"
    assert refusal(memory.review.approve, memory.review.pending()[0].id) == "memory_disabled"
    assert texts(memory.search("canoe", streams=[first.stream])) == []
    assert texts(memory.review.approved("helpdesk")) == ["I own a canoe"]


def test_one_bad_setting_changes_none(memory):
    with pytest.raises(InvalidValue, match="memory_types"):
        memory.review.configure("helpdesk", max_memories=3, memory_types=["gossip"])

    assert memory.review.settings("helpdesk").max_memories == 50


def test_in_a_reviewed_stream_everything_waits_but_a_reviewers_edit(memory, clock):
    memory.review.require("team")
    agent = memory.acting_as(Caller("agent", "writer", streams=("team",), can_review=False))
    outcome = agent.ingest(said("I live in Porto."))
    stored = agent.store("Standup is in the atrium")
    clock.advance(days=90)
    assert (outcome.stored, outcome.pending, stored.status, texts(agent.list())) == (0, 1, "pending", [])
    with pytest.raises(Forbidden):
        agent.review.approve(stored.id)

    for proposal in agent.review.pending():
        memory.review.approve(proposal.id)
    waiting = agent.edit(stored.id, content="Standup is in the cellar")

    assert len(agent.search("Porto", entity="Porto", min_confidence=0)) == 1
    assert (waiting.status, agent.search("standup")[0].id) == ("pending", stored.id)
    memory.review.reject(waiting.id)
    assert memory.edit(stored.id, content="Standup is on the roof").status == "active"
    with pytest.raises(Forbidden):
        agent.restore(stored.id)


def test_a_user_sees_and_decides_only_their_own(memory):
    theirs = memory.review.propose("helpdesk", "u-1", "User owns a canoe.")
    mine = memory.acting_as(Caller("key", "writer", user_id="u-2", streams=("own",)))
    mine.review.propose("helpdesk", "u-2", "User owns a tent.")

    assert texts(mine.review.pending()) == ["User owns a tent."]
    for call in (mine.review.approve, mine.review.withdraw, mine.erase):
        with pytest.raises(NotFound):
            call(theirs.id)
    with pytest.raises(NotFound):
        mine.review.approved("helpdesk", "u-1")
    with pytest.raises(Forbidden):
        mine.search("canoe", stream=theirs.stream)


def test_erasing_a_proposal_erases_the_message_that_its_siblings_quote(memory, data_dir):
    home, _ = memory.review.observe(*PAIR.values(), "I live in Zorvath. I own a canoe.")

    memory.erase(home.id)

    assert [proposal.source_message for proposal in memory.review.pending()] == [None]
    assert files_holding(data_dir, "zorvath") == []


def test_once_review_is_off_a_text_that_still_waits_can_be_stored(memory):
    memory.review.require("team")
    memory.store("Standup is at nine", stream="team")
    memory.review.require("team", review=False)

    assert memory.store("Standup is at nine", stream="team").status == "stored"
    assert len(memory.search("standup", stream="team")) == 1
