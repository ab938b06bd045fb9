import asyncio
import gzip
import json
import logging
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchmarks import everyday, recall
from benchmarks.datasets import Case, DatasetError, Question, load, recall_at_10
from benchmarks.peers import __main__ as peers_command
from benchmarks.peers import report
from benchmarks.peers.adapters import harness
from benchmarks.peers.systems import PEERS, RECALLERY, Result, job_for, sample

LOCOMO = [
    {
        "sample_id": "neighbours",
        "conversation": {
            "speaker_a": "Ola",
            "session_1_date_time": "1:56 pm on 8 May, 2023",
            "session_1": [
                {"speaker": "Ola", "dia_id": "D1:1", "text": "I adopted a puppy!", "blip_caption": "a small dog"},
                {"speaker": "Ben", "dia_id": "D1:2", "text": "I took up the cello."},
            ],
            "session_2_date_time": "9:00 am on 1 June, 2023",
        },
        "qa": [
            {"question": "Which pet did Ola adopt?", "evidence": ["D1:1"], "category": 4},
            {"question": "Who has a puppy and who plays the cello?", "evidence": ["D1:1; D1:2", "D9:9"], "category": 1},
            {"question": "Which instrument does Ben play?", "evidence": ["D1:2"], "category": 4},
            {"question": "Where is the evidence?", "evidence": ["D9:9"], "category": 4},
            {"question": "Which pet did Ben adopt?", "evidence": ["D1:1"], "category": 5},
        ],
        "observation": {"session_1_observation": {"Ola": [["Ola adopted a puppy.", ["D1:1"]]]}},
    }
]
LONGMEMEVAL = [
    {
        "question_id": name,
        "question_type": "single-session-user",
        "question": "What colour is my kayak?",
        "question_date": "2023/10/08 (Sun) 15:29",
        "haystack_dates": ["2023/05/17 (Wed) 23:40"],
        "haystack_session_ids": ["answer_1"],
        "haystack_sessions": [
            [
                {"role": "user", "content": "I bought a red kayak.", "has_answer": True},
                {"role": "assistant", "content": "Enjoy the water!", "has_answer": False},
            ]
        ],
    }
    for name in ("kayak", "kayak_abs")
]
EVERYDAY = {
    "streams": [
        {
            "name": "home",
            "language": "en",
            "facts": [{"id": "f1", "text": "The cat is called Miso"}, {"id": "f2", "text": "The cat is called Miso"}],
            "questions": [{"text": "What is the cat called?", "answers": ["f2"]}],
        }
    ]
}


@pytest.fixture
def save(tmp_path):
    def write(data):
        path = tmp_path / "data.json"
        path.write_text(json.dumps(data))
        return str(path)

    return write


def question(text, *evidence):
    return Question(text, frozenset(evidence), None, "any")


def test_locomo_keeps_dated_turns_with_captions_and_questions_with_real_evidence(save):
    [case] = load(save(LOCOMO))
    [session] = case.conversations
    assert session.date == datetime(2023, 5, 8, 13, 56, tzinfo=UTC)
    assert (session.messages[0].speaker, session.messages[0].content) == ("Ola", "I adopted a puppy! a small dog")
    assert [each.evidence for each in case.questions] == [{"D1:1"}, {"D1:1", "D1:2"}, {"D1:2"}]


def test_locomo_facts_count_only_the_evidence_that_they_restate(save):
    [case] = load(save(LOCOMO), facts=True)
    assert not case.conversations
    assert [each.evidence for each in case.questions] == [{"D1:1"}, {"D1:1"}]


def test_longmemeval_never_shows_a_system_where_the_answer_is(save):
    [case] = load(save(LONGMEMEVAL))
    assert case.questions[0].evidence == {case.conversations[0].messages[0].id}
    job = json.dumps(job_for([case]), default=datetime.isoformat)
    assert "2023-10-08T15:29" in job
    assert "answer" not in job
    assert "evidence" not in job


def test_a_compressed_file_with_a_bom_and_crlf_reads_like_a_clean_one(save, tmp_path):
    path = tmp_path / "data.json.gz"
    path.write_bytes(gzip.compress(json.dumps(LOCOMO, indent=1).replace("\n", "\r\n").encode("utf-8-sig")))
    assert load(path) == load(save(LOCOMO))


@pytest.mark.parametrize(
    ("data", "facts", "cause"),
    [
        ([], False, "not a LoCoMo"),
        (LONGMEMEVAL, True, "only a LoCoMo file"),
        ([{"conversation": {}, "qa": []}], False, "'sample_id' is missing"),
        ({"streams": [EVERYDAY["streams"][0] | {"facts": []}]}, False, "f2"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(save, data, facts, cause):
    with pytest.raises(DatasetError, match=cause):
        load(save(data), facts=facts)


def test_recall_counts_the_first_ten_hits_and_each_message_once():
    hits = [{"a", "b"}, {"a"}, *[set()] * 7, {"c"}, {"d"}]
    assert recall_at_10(frozenset("abcd"), hits) == 0.75
    assert recall_at_10(frozenset("a"), []) == 0


def test_the_everyday_set_asks_nothing_twice_and_has_unanswerable_questions_in_every_stream():
    for case in load(Path(recall.__file__).parent / "data" / "everyday_dev.json"):
        assert len({each.text for each in case.questions}) == len(case.questions)
        assert {each.category for each in case.questions} == {"answerable", "unrelated"}


@pytest.mark.parametrize(("data", "flags", "count"), [(LOCOMO, [], 3), (LOCOMO, ["--facts"], 2), (LONGMEMEVAL, [], 1)])
def test_recall_is_measured_through_the_library(save, capsys, data, flags, count):
    recall.main([save(data), *flags])
    printed = capsys.readouterr().out
    assert f"Evidence recall@10: 1.000 over {count} questions" in printed
    assert "Bare query embedding" in printed


def test_a_benchmark_stays_out_of_the_users_database(save, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("RECALLERY_DATABASE_URL", f"sqlite:///{tmp_path}/mine.db")
    everyday.main([save(EVERYDAY)])
    assert "| en | 1.000 of 1 |" in capsys.readouterr().out
    assert not (tmp_path / "mine.db").exists()


def test_everyday_measures_tell_rank_from_confidence():
    replies = [
        recall.Reply(question("second and unsure", "a"), [{"b"}, {"a"}], [0.6, 0.3], 0),
        recall.Reply(question("first and sure", "a"), [{"a"}], [0.45], 0),
        recall.Reply(question("false alarm"), [{"a"}], [0.5], 0),
        recall.Reply(question("nothing found"), [], [], 0),
    ]
    assert list(everyday.measure(replies).values()) == [
        [False, True],
        [True, True],
        [True, True],
        [False, True],
        [False, True],
    ]


def test_a_sample_spreads_over_the_questions_and_repeats_none():
    case = Case("c", questions=[question(text) for text in "aabcdef"])
    assert [each.text for each in sample([case], 3)[0].questions] == ["a", "c", "e"]
    assert len(sample([case], 100)[0].questions) == 6


def test_a_capped_peer_is_compared_on_the_questions_that_it_was_asked():
    def result(system, rate, *rows):
        answers = [recall.Answer(question(str(n)), *row) for n, row in enumerate(rows)]
        return Result(system, {("c", answer.question): answer for answer in answers}, rate)

    ours = result(RECALLERY, 300, (1, 0.001), (0, 0.003))
    quick = result(PEERS[0], 100, (0, 0.01), (1, 0.01))
    slow = result(PEERS[-1], 150, (0.25, 2))
    assert "| Hindsight (reranked) | 1 | 0.250 | 1.000 | 2,000.00 |" in report.table(ours, [quick, slow])
    fastest, best, ingest = report.ratios(ours, [quick, slow]).splitlines()
    assert "(vectors only): 5.0x" in fastest
    assert "Hindsight (reranked): 2,000.0x" in best
    assert "Hindsight (reranked): 2.0x" in ingest


def test_a_system_that_logs_a_failure_and_carries_on_is_not_scored():
    class Limping(harness.Adapter):
        async def open(self, _): ...

        add = verify = open

        async def search(self, text, date):
            logging.getLogger("peer").warning("keyword search failed")
            return []

    with pytest.raises(harness.Fallback, match="keyword search failed"):
        asyncio.run(harness.run(Limping, {"cases": []}))


def test_the_comparison_runs_recallery_in_its_own_process(save, capsys):
    peers_command.main([save(LOCOMO), "--systems"])
    assert "| Recallery (default) | 3 | 1.000 |" in capsys.readouterr().out
