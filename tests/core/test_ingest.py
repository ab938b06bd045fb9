import pytest

from recallery import InvalidValue, TooLarge
from tests.support import at, said, texts

pytestmark = pytest.mark.through_client


def facts(memory, **options):
    return [record for record in memory.list(**options).items if not record.is_message]


def test_each_message_is_one_hit_with_its_own_details(memory):
    outcome = memory.ingest(
        [
            {"id": "a", "speaker": "Ana", "content": "We hiked to the glacier lake", "date": "2025-08-02T09:00+02:00"},
            {"id": "b", "role": "assistant", "content": "That sounds cold"},
            {"id": "c", "content": "  "},
        ],
        conversation_id="trip",
        date="2025-08-03",
        extract=False,
    )

    assert (outcome.conversation_id, outcome.stored, outcome.skipped, outcome.facts) == ("trip", 2, 1, 0)
    first, second = memory.search("glacier lake hike")
    assert (first.source_message_id, first.speaker, first.date) == ("a", "Ana", "2025-08-02T09:00+02:00")
    assert (first.valid_from, first.level, first.fact_type) == (at("2025-08-02T07:00"), 0, None)
    assert (second.role, second.date) == ("assistant", "2025-08-03")


def test_a_repeated_id_is_skipped_and_a_message_without_one_is_appended(memory):
    memory.ingest(said("One", "Two"), conversation_id="c")
    outcome = memory.ingest([*said("Changed"), {"content": "Two"}, {"content": "Two"}], conversation_id="c")

    assert (outcome.stored, outcome.skipped) == (2, 1)
    newest = memory.list(conversation_id="c").items[0]
    assert texts(memory.conversation(newest.id)) == ["One", "Two", "Two", "Two"]
    assert texts(memory.conversation(newest.id, reach=1)) == ["Two", "Two"]


@pytest.mark.parametrize(
    ("messages", "error", "cause"),
    [
        ([], InvalidValue, "empty"),
        ([{"content": "Fine"}, {"content": "Hm", "role": "robot"}], InvalidValue, r"messages\[1\].role"),
        ([{"content": "Fine"}, {"content": "Hm", "date": "last week"}], InvalidValue, r"messages\[1\].date"),
        ([{"content": "Fine"}, {"speaker": "Ana"}], InvalidValue, r"messages\[1\]"),
        ([{"content": "Hi"}] * 10_001, TooLarge, "10,000"),
    ],
)
def test_one_bad_message_stores_none(memory, messages, error, cause):
    with pytest.raises(error, match=cause):
        memory.ingest(messages)

    assert memory.status().rows == 0


def test_a_fact_keeps_its_source_span_and_a_date_counted_from_the_message(memory):
    outcome = memory.ingest(said("Olá! I adopted a cat yesterday. How are you?", date="2021-03-10"))

    (fact,) = facts(memory)
    message = memory.get(fact.source_id)
    assert outcome.facts == 1
    assert (fact.level, fact.event_date, fact.event_resolved, fact.source_message_id) == (1, "2021-03-09", True, "m0")
    assert message.content.encode()[fact.byte_start : fact.byte_end].decode().rstrip(".") == "I adopted a cat yesterday"


def test_without_a_date_yesterday_stays_unknown(memory):
    memory.ingest(said("I adopted a cat yesterday."))

    assert [record.event_date for record in memory.list().items] == [None, None]


def test_a_message_and_its_fact_take_one_slot(memory):
    memory.ingest(said("I live in Porto."))

    assert [hit.is_message for hit in memory.search("where do I live?")] == [True]
    assert [hit.is_message for hit in memory.search("where do I live?", min_confidence=0)] == [False]


def test_only_users_state_facts(memory):
    memory.ingest([{"role": role, "content": "I live in Porto."} for role in ("assistant", "system", "tool")])

    assert facts(memory) == []


def test_sending_a_conversation_ten_times_adds_facts_once(memory):
    conversation = [
        {"role": "system", "content": "I am a helpful assistant. I live in the cloud."},
        {"content": "## Profile\n- [2026-06-01] User is vegan.\n\n## Recent\n- [2026-06-02] I own a boat."},
        {"content": "I live in Porto."},
        {"content": "I have moved to Ghent."},
    ]

    counts = [memory.ingest(conversation).facts for _ in range(10)]

    assert counts == [2] + [0] * 9
    assert ["Ghent" in fact.content for fact in facts(memory)] == [True]


def test_an_old_message_does_not_replace_what_is_known_today(memory):
    ghent = memory.store("I live in Ghent")
    memory.ingest(said("I live in Porto.", date="2023-05-01"))

    assert [fact.id for fact in facts(memory)] == [ghent.id]
    old, new = memory.history(ghent.id)
    assert ("Porto" in old.content, old.version, old.superseded_by, new.version) == (True, 1, ghent.id, 2)
    assert memory.search("where do I live?")[0].id == ghent.id


def test_a_message_dated_today_is_newer_than_what_was_stored_earlier_today(memory):
    memory.store("I live in Porto")
    memory.ingest(said("I have moved to Ghent.", date="2026-06-09"))

    assert ["Ghent" in fact.content for fact in facts(memory)] == [True]


def test_two_speakers_never_replace_each_other(memory):
    memory.ingest(
        [{"speaker": "Ana", "content": "I live in Porto."}, {"speaker": "Ben", "content": "I live in Ghent."}]
    )

    assert sorted(fact.subject for fact in facts(memory)) == ["Ana", "Ben"]


def test_the_message_with_the_news_ranks_before_the_one_it_outdates(memory):
    memory.ingest(said("I live in Porto.", date="2023-05-01"))
    memory.ingest(said("I have moved to Ghent.", date="2024-05-01"))

    assert texts(memory.search("Which city do I live in?")) == ["I have moved to Ghent.", "I live in Porto."]


def test_a_bulk_write_is_found_by_keyword_at_once_and_embedded_by_the_barrier(memory):
    memory.ingest(
        said(*(f"Crate {n} holds apricots from the southern orchard" for n in range(99)), "A zeppelin passed")
    )

    assert memory.search("zeppelin", wait=False)[0].content == "A zeppelin passed"
    assert memory.embed_missing().failed == 0
    status = memory.status()
    assert (status.embedded, status.backlog) == (status.searchable, {})
    assert memory.search("airship")[0].content == "A zeppelin passed"


def test_two_users_may_choose_the_same_ids(memory):
    for user_id, content in (("a", "Hello from A"), ("b", "Hello from B"), ("b", "Hello again")):
        memory.ingest(said(content), conversation_id="1", user_id=user_id)

    assert texts(memory.list(user_id="b")) == ["Hello from B"]
