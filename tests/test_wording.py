import pytest

from eigenlens.notes import cut, readable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (303_816_000_000, "304 billion"),
        (999_600, "1 million"),
        (-2_450_000, "−2.45 million"),
        (1997.2, "1,997"),
        (24.53, "24.5"),
        (0.000123456, "0.000123"),
        (-0.0, "0"),
    ],
)
def test_numbers_read_as_they_are_said(value, text):
    assert readable(value) == text


def test_long_names_are_cut_and_keep_their_ends():
    names = [cut(f"How much do you agree with each of these statements? Item {n}") for n in (1, 2)]
    assert [(len(name), name[-6:]) for name in names] == [(50, "Item 1"), (50, "Item 2")]


def test_a_cut_question_keeps_its_item():
    question = "How much do you agree with the following statements?"
    for item in "My manager listens to me", "I can switch off from work when I am at home":
        for name in f"{question} [{item}]", f"{question} - {item}":
            assert item in cut(name)
            assert len(cut(name)) <= 50
