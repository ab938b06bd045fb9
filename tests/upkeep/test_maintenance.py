from dataclasses import asdict

import pytest

from recallery import Conflict, Forbidden, InvalidValue, NotFound
from recallery.access.gate import Caller
from tests.mock_openai import MockOpenAI, Reply
from tests.support import files_holding, said, texts


def test_a_boost_never_lowers_and_can_be_reset(memory):
    plain, weighty = memory.store("I like plums"), memory.store("I am allergic to nuts", importance=4)

    assert [memory.upkeep.boost(each.id).importance for each in (plain, weighty)] == [1.5, 4]
    assert memory.upkeep.reset_importance() == 1
    assert [memory.get(each.id).importance for each in (plain, weighty)] == [1, 4]
    with pytest.raises(NotFound):
        memory.upkeep.boost("unknown")


def test_feedback_breaks_a_near_tie_and_keeps_no_text(memory, data_dir):
    memory.store("I like plum jam")
    memory.store("I like fig jam")
    first, second = memory.search("which jam do I like?")

    assert memory.upkeep.feedback(first.id, 0, harmful=True, justification="Quixotic advice").accepted == 1
    assert memory.upkeep.feedback(second.id, 4).accepted == 1

    assert [hit.id for hit in memory.search("which jam do I like?")] == [second.id, first.id]
    assert files_holding(data_dir, "Quixotic") == []
    assert memory.upkeep.feedback("unknown", 2).rejected[0].chunk_id == "unknown"
    for usefulness, more in ((5, {}), (1, {"harmful": True}), (1, {"justification": "x" * 501})):
        with pytest.raises(InvalidValue):
            memory.upkeep.feedback(first.id, usefulness, **more)


@pytest.mark.parametrize("rebuild", ["build_graph", "retag_all", "extract_entities"])
def test_a_rebuild_applies_a_new_dictionary(memory, open_memory, data_dir, rebuild):
    memory.store("the zorvath rollout slipped")
    data_dir.mkdir(exist_ok=True)
    (data_dir / "entities.toml").write_text('[projects]\nnames = ["Zorvath"]')
    later = open_memory()
    assert later.upkeep.extract_entities().queued == 0
    assert not later.search("rollout", entity="Zorvath")
    assert (later.upkeep.reset_backfill(), later.upkeep.reset_backfill()) == (1, 0)

    getattr(later.upkeep, rebuild)()
    later.embed_missing()

    assert texts(later.search("rollout", entity="Zorvath")) == ["the zorvath rollout slipped"]


def test_re_embedding_runs_once_at_a_time_and_outlasts_its_process(open_memory):
    with MockOpenAI() as server:
        embedding = {"base_url": server.base_url, "model": "mock"}
        first, second = open_memory(embedding=embedding), open_memory(embedding=embedding)
        first.store("I like plums")
        server.refuse = lambda _: Reply(status=503)

        assert first.upkeep.re_embed_all().queued == 1
        with pytest.raises(Conflict) as refusal:
            second.upkeep.re_embed_all()
        assert refusal.value.code == "already_running"
        first.close()
        assert second.status().embedded == 1

        server.refuse = lambda _: None
        assert second.embed_missing().errors == []
        assert second.status().backlog == {}
        assert second.upkeep.re_embed_all().queued == 1


def test_scoring_follows_novelty_and_keeps_what_was_chosen(memory):
    original, repeat = memory.store("My bike is green"), memory.store("My bike is green!")
    memory.upkeep.boost(memory.store("I like plums").id)
    memory.store("I am allergic to nuts", importance=4)
    assert memory.get(repeat.id).importance == 0.7
    memory.delete(original.id)

    scored = memory.upkeep.score_all()

    assert asdict(scored) == {"total": 3, "scored": 1, "skipped_no_embedding": 0, "already_scored": 2}
    assert [record.importance for record in memory.list().items] == [4, 1.5, 1]


@pytest.mark.database("sqlite")
def test_maintenance_and_workers_are_for_admins(memory):
    upkeep = memory.acting_as(Caller("k", "writer")).upkeep
    for call in (
        *(upkeep.build_graph, upkeep.extract_entities, upkeep.re_embed_all, upkeep.retag_all, upkeep.score_all),
        *(upkeep.reset_importance, upkeep.reset_backfill, upkeep.pause, upkeep.resume, upkeep.workers),
        lambda: upkeep.run("purge"),
    ):
        with pytest.raises(Forbidden):
            call()


def test_reports_count_one_users_memories(memory):
    memory.store("I like plums", user_id="a")
    memory.ingest(said("Hello there!"), user_id="a")
    memory.delete(memory.store("I like figs", user_id="a").id)
    memory.store("I like pears", user_id="b")

    reflection, stats = memory.upkeep.reflect(user_id="a"), memory.upkeep.stats(user_id="a")

    assert (reflection.total, reflection.quality_score, reflection.by_level) == (2, 0.5, {"L0": 2})
    assert (stats.health["live"], stats.health["deleted"], stats.activity["added_24h"]) == (2, 1, 3)
    assert stats.fact_types["preference_or_decision"] == 1
    assert memory.upkeep.reflect(stream="empty").total == memory.upkeep.stats(stream="empty").health["live"] == 0
