"""Reports precision and recall on the held-out fifth, then trains on every line and writes the weights."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from akira.language.signals import BUCKETS, Model, buckets
from training.signals import Line, lines

TARGET = Path(__file__).parents[2] / "language" / "signals.npz"


def train(taught: list[Line]) -> Model:
    labels = sorted({label for line in taught for label in line.labels})
    rows = [np.sort(buckets(line.text)) for line in taught]
    starts = np.cumsum([0, *map(len, rows)])
    present = sparse.csr_matrix((np.ones(starts[-1]), np.concatenate(rows), starts), (len(rows), BUCKETS))
    rarity = np.round(1 + np.log(len(rows) / (1 + present.getnnz(axis=0))))
    features = normalize(present.multiply(rarity).tocsr())
    fifths = np.array([line.fifth for line in taught])
    fitted = [_fit(features, np.array([label in line.labels for line in taught]), fifths) for label in labels]
    weights, bias = zip(*fitted, strict=True)
    return Model(labels, rarity.astype("f4"), np.array(weights, "f4").T.copy(), np.array(bias, "f4"))


def _fit(features, truth, fifths):
    """One label's weights and bias, scaled so that they give probabilities on lines that they were not fitted to."""
    unseen = np.zeros(len(truth))
    for fifth in set(fifths):
        weights, bias = _separate(features[fifths != fifth], truth[fifths != fifth])
        unseen[fifths == fifth] = features[fifths == fifth] @ weights + bias
    curve = LogisticRegression(C=100).fit(unseen[:, None], truth)
    weights, bias = _separate(features, truth)
    return weights * curve.coef_[0, 0], bias * curve.coef_[0, 0] + curve.intercept_[0]


def _separate(features, truth):
    machine = LinearSVC(C=0.5, class_weight="balanced", random_state=0).fit(features, truth)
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
