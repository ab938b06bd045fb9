import csv
from pathlib import Path

import pytest

from recallery.language.facts import extract
from recallery.language.updates import Verdict, compare, same_topic, update_keys

FILES = (Path(__file__).with_name("update_pairs.tsv"), Path(__file__).parents[2] / "benchmarks/data/updates.tsv")


def pairs(label):
    rows = [row for file in FILES for row in csv.DictReader(file.read_text("utf-8").splitlines(), delimiter="\t")]
    return [(row["earlier"], row["later"]) for row in rows if row["label"] == label]


def verdict(earlier, later):
    return compare(earlier, later) if update_keys(earlier) & update_keys(later) else Verdict.COMPATIBLE


def test_no_fact_that_still_holds_is_hidden():
    assert [pair for pair in pairs("keep") if compare(*pair) is Verdict.REPLACES] == []


def test_few_compatible_facts_are_suspected():
    verdicts = [verdict(*pair) for pair in pairs("keep")]
    assert verdicts.count(Verdict.SUSPECTED) < 0.25 * len(verdicts)


def test_most_updates_replace_and_nearly_all_are_noticed():
    verdicts = [verdict(*pair) for pair in pairs("update")]
    assert verdicts.count(Verdict.REPLACES) > 0.8 * len(verdicts)
    assert verdicts.count(Verdict.COMPATIBLE) < 0.05 * len(verdicts)


def test_a_text_that_says_more_than_what_changed_is_only_suspected():
    assert verdict("I live in Porto", "I have moved to Ghent") is Verdict.REPLACES
    assert verdict("I live in Porto and work at Initech", "I have moved to Ghent") is Verdict.SUSPECTED


def test_two_speakers_never_replace_each_other():
    assert compare("I live in Porto", "I moved to Ghent", "Ana", "Rui") is Verdict.COMPATIBLE
    assert compare("The deadline is 3 May", "The deadline is 9 May", "Ana", "Rui") is Verdict.SUSPECTED


@pytest.mark.parametrize("speaker", [None, "Ana", "Mary Jane"])
def test_an_extracted_fact_replaces_what_its_speaker_stored(speaker):
    [fact] = extract("Oh, I moved to Ghent last week!", speaker)
    assert update_keys("I live in Porto", speaker) & update_keys(fact.text, speaker)
    assert compare("I live in Porto", fact.text, speaker, speaker) is Verdict.REPLACES


def test_an_update_may_come_in_another_language():
    assert verdict("I live in Warsaw", "Przeprowadziłam się do Gdańska") is Verdict.REPLACES


def test_unrelated_statements_share_no_key():
    assert not update_keys("I like plums") & update_keys("I like figs")


def test_a_claimed_replacement_needs_a_shared_topic():
    assert same_topic("I live in Porto", "I have moved to Ghent")
    assert not same_topic("I like plums", "I like figs")
    assert not same_topic("I work at the harbour office", "I run the harbour office chess club")
    assert not same_topic("I live in Porto", "I have moved to Ghent", "Ana", "Rui")
