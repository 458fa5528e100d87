import pytest

from akira.language.reading import read
from tests.support.misses import known_misses
from training.signals import lines


def labels_of(signals):
    """Those that the lines of the main folder teach."""
    return {name for name, value in signals.items() if value >= 0.5 and not name.startswith(("general", "card_"))}


def test_shipped_weights_fit_the_lines_and_the_features_of_today():
    missed = [each.text for each in lines()[::10] if labels_of(read(each.text).signals) != each.labels]
    general = lines("general")[::10]
    missed += [each.text for each in general if (read(each.text).signals["general"] >= 0.5) != bool(each.labels)]
    assert [" ".join(text.split()) for text in missed] == known_misses(__file__, "signals")


@pytest.mark.slow
def test_lines_that_training_never_saw_are_mostly_labelled_right():
    pytest.importorskip("sklearn")
    from training.signals.__main__ import train

    model = train(*([line for line in lines(folder) if line.fifth] for folder in (".", "general", "card")))
    questions = [line for line in lines("general") if not line.fifth]
    judged = [(model.score(line.text)["general"] >= 0.5) == bool(line.labels) for line in questions]
    assert sum(judged) >= 0.85 * len(questions)
    for_card = [line for line in lines("card") if not line.fifth]
    judged = [
        (model.score(each.text)["card_instruction"] >= 0.5) == ("instruction" in each.labels) for each in for_card
    ]
    assert sum(judged) >= 0.95 * len(for_card)
    held_out = [line for line in lines() if not line.fifth]
    said = [labels_of(model.score(line.text)) for line in held_out]
    right = sum(len(labels & line.labels) for labels, line in zip(said, held_out, strict=True))
    assert right >= 0.8 * sum(map(len, said))
    assert right >= 0.6 * sum(len(line.labels) for line in held_out)
