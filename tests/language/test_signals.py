import pytest

from akira.language.reading import read
from training.signals import lines


def test_shipped_weights_fit_the_lines_and_the_features_of_today():
    sample = lines()[::10]
    right = sum(
        {name for name, value in read(each.text).signals.items() if value >= 0.5} == each.labels for each in sample
    )
    assert right >= 0.95 * len(sample)


@pytest.mark.slow
def test_lines_that_training_never_saw_are_mostly_labelled_right():
    pytest.importorskip("sklearn")
    from training.signals.__main__ import train

    model = train([line for line in lines() if line.fifth])
    held_out = [line for line in lines() if not line.fifth]
    said = [{name for name, value in model.score(line.text).items() if value >= 0.5} for line in held_out]
    right = sum(len(labels & line.labels) for labels, line in zip(said, held_out, strict=True))
    assert right >= 0.8 * sum(map(len, said))
    assert right >= 0.6 * sum(len(line.labels) for line in held_out)
