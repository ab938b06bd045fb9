import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recallery.language.detect import is_english


@pytest.mark.parametrize(
    "text",
    [
        "I live in Porto",
        "I'm going to São João da Madeira with Łukasz Wałęsa",
        "Loves crème brûlée, jalapeño and piña colada",
        "Ana moved to Rio de Janeiro 🎉🎉🎉",
        "My friend Дмитрий lives here",
        "The word 图书馆 means library",
        "Use de_DE.UTF-8 on www.exemplo.com.br/de/la",
        "It’s a déjà vu",
    ],
)
def test_names_loan_words_and_emoji_leave_english_english(text):
    assert is_english(text) is True


@pytest.mark.parametrize(
    "text",
    [
        "Mieszkam w Krakowie",
        "Lubię kawę",
        "Mam alergie na orzechy",
        "Piotr kupił nowy rower",
        "Moro no Porto",
        "A Ana trabalha no hospital",
        "O carro do Pedro é azul",
        "Me gusta el café",
        "Ich wohne in Berlin",
        "Der Zug kommt um acht",
        "J’habite à Lyon",
        "Le chat dort sur le canapé",
        "Мой кот любит сметану",
        "我每周六去图书馆看书",
        "我用 Python 和 Docker 部署服务",
        "来月京都へ引っ越します",
        "저는 서울에 살아요",
        "أنا أعيش في القاهرة",
    ],
)
def test_short_sentences_in_other_languages_are_not_english(text):
    assert is_english(text) is False


@pytest.mark.parametrize(
    "text",
    ["", "ok", "👍", "2026-03-04", "Łódź", "Москва", "Ludwig van der Rohe", "x = y * z; w = e(o)", "¯\\_(ツ)_/¯"],
)
def test_too_little_to_tell(text):
    assert is_english(text) is None


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters()))
def test_only_the_opening_counts(ending):
    assert is_english("Mój kot lubi mleko. " * 10 + ending) is False
    assert is_english(ending) in (True, False, None)
