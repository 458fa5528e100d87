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


def train(written: list[Line]) -> Model:
    taught = [*written, *variants(written)]
    labels = sorted({label for line in taught for label in line.labels})
    rows = [features(line.text) for line in taught]
    values, buckets = [value for row in rows for value in row.values()], [bucket for row in rows for bucket in row]
    present = sparse.csr_matrix((values, buckets, np.cumsum([0, *map(len, rows)])), (len(rows), BUCKETS))
    rarity = np.round(1 + np.log(len(rows) / (1 + present.getnnz(axis=0))))
    matrix = normalize(present.multiply(rarity).tocsr())
    fifths = np.array([line.fifth for line in taught])
    fitted = []
    for label in labels:
        # A variant may happen to have any other label, so only the cued ones learn from them.
        used = len(taught if label in CUED else written)
        fitted.append(_fit(matrix[:used], np.array([label in line.labels for line in taught[:used]]), fifths[:used]))
    weights, bias = zip(*fitted, strict=True)
    return Model(labels, rarity.astype("f4"), np.array(weights, "f4").T.copy(), np.array(bias, "f4"))


def _fit(matrix, truth, fifths):
    """One label's weights and bias, scaled so that they give probabilities on lines that they were not fitted to."""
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
    print(f"{'label':12} lines precision recall")
    for label in model.labels:
        truth = np.array([label in line.labels for line in held_out])
        said = np.array([score[label] >= 0.5 for score in scores])
        right = (truth & said).sum()
        print(f"{label:12} {truth.sum():5} {right / max(said.sum(), 1):9.2f} {right / truth.sum():6.2f}")


def save(model: Model) -> None:
    scale = np.abs(model.weights).max(axis=0) / 127
    weights = np.round(model.weights / scale).astype("i1")
    rarity = model.rarity.astype("u1")
    np.savez_compressed(TARGET, labels=model.labels, rarity=rarity, weights=weights, scale=scale, bias=model.bias)


if __name__ == "__main__":
    everything = lines()
    report(train([line for line in everything if line.fifth]), [line for line in everything if not line.fifth])
    save(train(everything))
