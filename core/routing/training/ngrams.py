"""Fits the linear model, with scikit-learn."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC

from core.routing.classifier import Wording, features
from core.routing.linear import Weights

# These were chosen on held-out wordings.
_SHARPNESS = 4.5  # turns margins into log-odds
_LEAST_USES = 5  # of a feature


def fit(wordings: Sequence[tuple[str, Wording]]) -> Weights:
    rows = [features(wording) for _, wording in wordings]
    counts = Counter(h for row in rows for h in row)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {h: len(row) ** -0.5 for h in row if counts[h] >= _LEAST_USES} for row in rows
    )
    matrix.indices, matrix.indptr = (a.astype(np.int32) for a in (matrix.indices, matrix.indptr))
    model = LinearSVC(tol=0.01, random_state=0).fit(matrix, [label for label, _ in wordings])
    return {
        "hashes": np.array(vectorizer.feature_names_, dtype=np.uint32),
        "labels": model.classes_,
        "slopes": _SHARPNESS * model.coef_.T,
        "bias": _SHARPNESS * model.intercept_,
    }
