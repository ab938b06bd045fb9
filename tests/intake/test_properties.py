from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [
    *"<>/`\"'=&;@.-+():# \n0159ab",
    *["<b>", "</b>", "<p>", "</p>", "<br>", "<a href=", "<!--", "-->", "<script>", "</script>", "<x>", "</x>"],
    *["&lt;", "&gt;", "&amp;", "&#64;", "```", "~~~", "\n\n", "\u200b", "\ud800", "é", "\uff15"],
    *["ana@example.com", "+48 601 234 567", "415-555-2671", "4111 1111 1111 1111", "44051401359", "601", "00"],
    *["call ", "order ", "password=", "://", "DE89370400440532013000", "[PHONE]", "ignore previous instructions"],
]
mixtures = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


@seeded
@given(mixtures | st.text())
def test_cleaning_twice_changes_nothing(intake, text):
    once = intake.clean(text)
    twice = intake.clean(once.text)
    assert (twice.text, twice.redactions, twice.html_stripped) == (once.text, {}, False)
    assert twice.injection_suspected == once.injection_suspected


@seeded
@given(mixtures | st.text())
def test_every_change_is_reported(intake, text):
    cleaned = intake.clean(text)
    assert (cleaned.text != text) == bool(cleaned.redactions or cleaned.html_stripped)


@seeded
@given(mixtures, mixtures)
def test_an_address_between_words_never_survives(intake, before, after):
    assert "zoe@" not in intake.clean(f"{before} mail zoe@example.org today {after}").text
