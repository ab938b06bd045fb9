import time

import pytest

from recallery import InvalidValue, TooLarge
from tests.support import at, free_port, said, texts

pytestmark = pytest.mark.through_client


@pytest.fixture
def by_keyword(open_memory):
    """A store whose embedding server is down."""
    return open_memory(embedding={"model": "absent", "base_url": f"http://127.0.0.1:{free_port()}/v1"})


def test_scores_tell_an_answer_from_an_unrelated_query(memory):
    for text in ("The cat is called Miso", "My manager's name is Priya", "I cycle to work"):
        memory.store(text)

    found = memory.search("what is the cat called?")
    assert found[0].content == "The cat is called Miso"
    assert [hit.score for hit in found] == sorted((hit.score for hit in found), reverse=True)
    assert 1 >= found[0].score > 0.45 > memory.search("boiling point of mercury")[0].score >= 0
    assert texts(memory.search("boiling point of mercury", min_score=0.45)) == []


def test_filters_apply_before_any_limit(memory):
    memory.ingest(said(*(f"Soup recipe {n}" for n in range(500))), extract=False)
    memory.store("Rotate the tyres in spring", metadata={"topic": "car"})

    assert texts(memory.search("soup recipe", metadata={"topic": "car"}, top_k=3)) == ["Rotate the tyres in spring"]


def test_every_condition_applies(memory):
    def note(name, day, **metadata):
        memory.store(f"Invoice {name} was paid", event_date=day, metadata=metadata)

    note("wanted", "2025-03-31", team="ops", year=2025.0, tags=["x", "y"], paid=True)
    note("early", "2025-02-28", team="ops", year=2025, tags=["y"], paid=True)
    note("late", "2025-04-01", team="ops", year=2025, tags=["y"], paid=True)
    note("other", "2025-03-10", team="dev", year=2025, tags=["y"], paid=True)
    note("textual", "2025-03-10", team="ops", year="2025", tags=["y"], paid=True)
    note("numeric", "2025-03-10", team="ops", year=2025, tags=["y"], paid=1)
    metadata = {"team": "ops", "year": 2025, "tags": "y", "paid": True}
    wanted = {"metadata": metadata, "date_from": "2025-03-01", "date_to": "2025-03-31"}

    assert texts(memory.search("invoice", **wanted)) == texts(memory.list(**wanted)) == ["Invoice wanted was paid"]


def test_fact_entity_and_writer_filters(memory):
    memory.store("I prefer window seats", source_agent="travel", confidence=0.6)
    memory.store("Marta works at Initech", source_agent="crm")

    def found(**filters):
        return texts(memory.search("anything at all", **filters))

    assert found(fact_type="preference") == found(exclude_source_agents=["crm"]) == ["I prefer window seats"]
    assert found(subject="MART") == found(entity="initech") == ["Marta works at Initech"]
    assert found(min_confidence=0.7) == found(source_agent="crm") == ["Marta works at Initech"]
    assert len(found(min_confidence=0.6)) == 2
    assert found(entity="Globex") == found(source_agent="nobody") == []


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/Los_Angeles"])
def test_an_instant_is_the_same_in_every_time_zone(memory, monkeypatch, zone):
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            memory.store("The bell rang", event_date="2025-01-01T00:30+09:00")
            (hit,) = memory.search("bell", date_to="2024-12-31T16:00Z")
            assert hit.valid_from == at("2024-12-31T15:30")
            assert not memory.search("bell", date_to="2024-12-31T15:00")
    finally:
        time.tzset()


def test_a_memory_lapses_by_the_clock_alone(memory, clock):
    stored = memory.store("The parking permit is valid", valid_until=clock.now + 60)
    assert len(memory.search("parking")) == 1

    clock.advance(61)

    assert texts(memory.search("parking")) == texts(memory.list()) == []
    assert memory.search("parking", valid_at=clock.now - 30)[0].id == stored.id
    assert memory.list(status="superseded").items[0].id == stored.id


def test_repeats_leave_room_for_distinct_hits(memory):
    memory.ingest([{"content": "Thanks for the  report"}, {"content": "thanks for the report"}] * 40)
    memory.store("The report is due on Friday")

    assert len(memory.search("thanks for the report", top_k=2)) == 2


def test_the_trace_explains_every_candidate_and_changes_no_hit(memory):
    old = memory.store("I live in Porto")
    new = memory.store("I live in Ghent")
    repeat = memory.store("The flat has a balcony", metadata={"copy": 1})
    twin = memory.store("The flat has a  balcony")
    foreign = memory.store("I live near the river", source_agent="bot")
    last = memory.store("Quarterly taxes are due")
    memory.store("I live in secret", user_id="other")
    options = {"top_k": 2, "exclude_source_agents": ["bot"], "user_id": "me", "dry_run": True}

    found = memory.search("what flat do I live in?", trace=True, **options)

    assert [hit.id for hit in found] == [hit.id for hit in memory.search("what flat do I live in?", **options)]
    assert found.trace.stages["response"] == [hit.id for hit in found]
    (dropped,) = {repeat.id, twin.id} - {hit.id for hit in found}
    assert {each.id: (each.stage, each.reason) for each in found.trace.rejections} == {
        old.id: ("after_filters_and_dedup", "superseded"),
        dropped: ("after_filters_and_dedup", "content_prefix_dedup"),
        foreign.id: ("after_filters_and_dedup", "source_agent_filter"),
        last.id: ("response", "truncated_top_k"),
    }
    assert (len(found.trace.stages["ranked_candidates"]), found.trace.dedup_removed) == (6, 1)
    assert new.id in found.trace.stages["response"]
    assert found[0].signals


def test_a_search_counts_as_use_and_the_best_gain_once_a_day(memory, clock):
    stored = memory.store("The boiler is serviced in May")

    def use(**options):
        memory.search("boiler", **options)
        record = memory.get(stored.id)
        return record.access_count, round(record.importance, 2)

    assert [use(dry_run=True), use(), use()] == [(0, 1.0), (1, 1.1), (2, 1.1)]
    for _ in range(6):
        clock.advance(days=1)
        last = use()
    assert last == (8, 1.5)


def test_keyword_search_works_in_any_script_while_the_model_is_down(by_keyword):
    statements = {
        "图书馆": "我每周六去图书馆看书",
        "京都": "来月京都へ引っ越します",
        "СМЕТАНУ": "Мой кот любит сметану",
    }
    for text in statements.values():
        by_keyword.store(text)

    for query, text in statements.items():
        found = by_keyword.search(query)
        assert found[0].content == text
        assert "keyword only" in found.warnings[0]
    assert by_keyword.embed_missing().failed == 3


def test_a_query_is_plain_text(memory):
    statements = ["Open docs/a-b.txt", r"Use x\y here", "I write C++", "it's late", "Tip 50% more", "Set k:v pairs"]
    for text in statements:
        memory.store(text)

    for query, text in zip(["docs/a-b.txt", r"x\y", "C++", "it's", "50%", "k:v"], statements, strict=True):
        assert memory.search(query)[0].content == text
    for query in ('"', "(", "*", "NOT", "'; DROP TABLE memories; --"):
        assert len(memory.search(query, top_k=3)) <= 3
    assert memory.status().memories == 6


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"query": " "}, InvalidValue, "query"),
        ({"query": "x" * 32_001}, TooLarge, "32,000"),
        ({"top_k": 0}, InvalidValue, "top_k must be between 1 and 1000"),
        ({"streams": []}, InvalidValue, "streams"),
        ({"streams": ["a"], "agent_id": "x", "user_id": "u"}, InvalidValue, "streams"),
        ({"date_from": "2026-02-01", "date_to": "2026-01-01"}, InvalidValue, "date_from"),
        ({"fact_type": "rumour"}, InvalidValue, "fact_type"),
        ({"metadata": {"size": {"gt": 3}}}, InvalidValue, "metadata"),
        ({"metadata": {"size": None}}, InvalidValue, "metadata"),
        ({"metadata": {"from": "ana@example.com"}}, InvalidValue, "pii.redact_emails"),
    ],
)
def test_a_bad_filter_is_an_error_not_ignored(memory, options, error, cause):
    with pytest.raises(error, match=cause):
        memory.search(**{"query": "fine", **options})


def test_streams_past_the_index_budget_are_dropped_and_load_again(open_memory):
    memory = open_memory(search={"index_budget_mb": 1})
    streams = [f"user{number}" for number in range(40)]
    for stream in streams:
        memory.store(f"This is the note of {stream}", stream=stream)

    for stream in (*streams, streams[0]):
        assert texts(memory.search("note", stream=stream)) == [f"This is the note of {stream}"]
        assert memory._core.indexes.nbytes <= 2**20
    assert memory._core.indexes.shelf(streams[1]).index is None


def test_paging_neither_repeats_nor_skips_while_writes_go_on(memory):
    memory.ingest(said(*(f"Line {n}" for n in range(25))), extract=False)

    seen, cursor = [], None
    while (page := memory.list(limit=10, cursor=cursor)).next_cursor:
        seen += texts(page)
        cursor = page.next_cursor
        memory.store(f"Written after {len(seen)}")

    assert seen + texts(page) == [f"Line {n}" for n in reversed(range(25))]
    with pytest.raises(InvalidValue, match="cursor"):
        memory.list(cursor="nonsense")
