"""News that no rule can parse still ranks ahead of what it outdates, and hides nothing."""

import pytest

from tests.support import texts

pytestmark = pytest.mark.database("sqlite")

OLD, NEWS = "I wear glasses.", "Had laser surgery, so the glasses are off for good."
QUESTION = "Do I wear glasses?"


def test_likely_news_ranks_first_and_both_stay_with_no_conflict(memory):
    memory.store(OLD)
    memory.store(NEWS)
    hits = memory.search(QUESTION)
    assert texts(hits) == [NEWS, OLD]
    assert hits[0].score > hits[1].score
    assert [hit.outdated_by for hit in hits] == [None, None]


def test_what_was_said_earlier_is_no_news(memory):
    memory.store(OLD)
    memory.store(NEWS, valid_from=1_000_000)
    assert texts(memory.search(QUESTION))[0] == OLD


def test_one_users_news_does_not_outrank_a_common_fact(memory):
    memory.store(OLD)
    memory.store(NEWS, user_id="rui")
    assert texts(memory.search(QUESTION, user_id="rui"))[0] == OLD


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        (OLD, NEWS, "Did I wear glasses before?"),
        ("Ben's piano lesson is on Wednesdays.", "Ben's swimming lesson moved to Saturdays.", "When is piano lesson?"),
        ("Tom lives in Leeds.", "Tom's brother moved to Manchester.", "Where does Tom live?"),
        ("I live in Leeds.", "I might move to Manchester.", "Where do I live?"),
    ],
)
def test_news_of_another_time_thing_or_person_stays_behind(memory, earlier, later, question):
    memory.store(earlier)
    memory.store(later)
    assert texts(memory.search(question))[0] == earlier
