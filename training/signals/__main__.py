"""Reports precision and recall on the held-out fifth, then trains on every line and writes the weights."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from akira.language.signals import BUCKETS, Model, features
from training.signals import Line, lines
from training.signals.variants import CUED, variants

TARGET = Path(__file__).parents[2] / "language" / "signals.npz"
GENERAL = "general"
CARD = "card"
OF_THE_CARD = frozenset({"instruction", "everyone", "limit", "address", "release"})


def train(written: list[Line], questions: list[Line], for_card: list[Line]) -> Model:
    """`questions` and `for_card` are labelled only for labels of their own, so they teach no other."""
    taught = [*written, *variants(written)]
    labels = sorted({label for line in taught for label in line.labels})
    present = _present(taught)
    rarity = np.round(1 + np.log(len(taught) / (1 + present.getnnz(axis=0))))
    matrix = normalize(present.multiply(rarity).tocsr())
    fitted = []
    for label in labels:
        # A variant may happen to have any other label, so only the cued ones learn from them.
        used = taught if label in CUED else written
        fitted.append(_fit(matrix[: len(used)], used, label))
    fitted.append(_fit(normalize(_present(questions).multiply(rarity).tocsr()), questions, GENERAL))
    for_card = [*map(_for_card, [*for_card, *written, *questions])]
    matrix = normalize(_present(for_card).multiply(rarity).tocsr())
    of_card = sorted({label for line in for_card for label in line.labels})
    fitted += [_fit(matrix, for_card, label) for label in of_card]
    weights, bias = zip(*fitted, strict=True)
    return Model(
        [*labels, GENERAL, *of_card], rarity.astype("f4"), np.array(weights, "f4").T.copy(), np.array(bias, "f4")
    )


def _for_card(line: Line) -> Line:
    return line._replace(labels=frozenset(f"{CARD}_{label}" for label in line.labels & OF_THE_CARD))


def _present(taught: list[Line]):
    rows = [features(line.text) for line in taught]
    values, buckets = [value for row in rows for value in row.values()], [bucket for row in rows for bucket in row]
    return sparse.csr_matrix((values, buckets, np.cumsum([0, *map(len, rows)])), (len(rows), BUCKETS))


def _fit(matrix, taught: list[Line], label: str):
    """One label's weights and bias, scaled so that they give probabilities on lines that they were not fitted to."""
    truth, fifths = np.array([label in line.labels for line in taught]), np.array([line.fifth for line in taught])
    unseen = np.zeros(len(truth))
    for fifth in set(fifths):
        weights, bias = _separate(matrix[fifths != fifth], truth[fifths != fifth])
        unseen[fifths == fifth] = matrix[fifths == fifth] @ weights + bias
    curve = LogisticRegression(C=100).fit(unseen[:, None], truth)
    weights, bias = _separate(matrix, truth)
    return weights * curve.coef_[0, 0], bias * curve.coef_[0, 0] + curve.intercept_[0]


def _separate(matrix, truth):
    machine = LinearSVC(C=1, class_weight="balanced", random_state=0).fit(matrix, truth)
    return machine.coef_[0], machine.intercept_[0]


def report(model: Model, held_out: list[Line]) -> None:
    scores = [model.score(line.text) for line in held_out]
    for label in sorted({label for line in held_out for label in line.labels}):
        truth = np.array([label in line.labels for line in held_out])
        said = np.array([score[label] >= 0.5 for score in scores])
        right = (truth & said).sum()
        print(f"{label:17} {truth.sum():5} {right / max(said.sum(), 1):9.2f} {right / truth.sum():6.2f}")


def save(model: Model) -> None:
    scale = np.abs(model.weights).max(axis=0) / 127
    weights = np.round(model.weights / scale).astype("i1")
    rarity = model.rarity.astype("u1")
    np.savez_compressed(TARGET, labels=model.labels, rarity=rarity, weights=weights, scale=scale, bias=model.bias)


if __name__ == "__main__":
    sets = lines(), lines(GENERAL), lines(CARD)
    tried = train(*([line for line in some if line.fifth] for some in sets))
    print(f"{'label':17} lines precision recall")
    for some in (*sets[:2], [*map(_for_card, sets[2])]):
        report(tried, [line for line in some if not line.fifth])
    save(train(*sets))
