"""A linear support vector machine for many rows of a few hundred features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from soundscene.errors import InputError
from soundscene.parallel import map_jobs
lazy from soundscene.models.newton import minimise

PRECISIONS = [np.float64, np.float32]


class LinearSVM(ClassifierMixin, BaseEstimator):
    """A one-versus-rest linear SVM with the objective of LIBLINEAR and `LinearSVC`.

    For each class it minimises `(|w|² + b²)/2 + C Σ max(0, 1 - yᵢ(w·xᵢ + b))²`. Rows in
    float32 are used in place, and failing to converge is an error.

    Args:
        C: The cost of a row inside the margin.
        tol: The objective is proved to lie within this fraction of its minimum.
        max_iter: The most Newton steps for one class.
        n_jobs: Cores that share the classes; -1 is all of them. The result does not depend on it.

    Attributes:
        coef_: `(classes, d)` weights, or `(1, d)` for two classes.
        intercept_: The bias of each row of `coef_`.

    >>> LinearSVM().fit([[0.0], [1.0], [3.0], [4.0]], list("aabb")).predict([[0.5], [5.0]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self, C: float = 1.0, *, tol: float = 1e-6, max_iter: int = 2000, n_jobs: int = 1
    ) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from `(rows, d)` features and one label a row."""
        if not 0 < self.C < np.inf:
            raise InputError(f"C is {self.C}, but must be positive and finite. Try C=1.")
        rows, labels = self._validated(X, y, order="C")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"The training data hold one class, '{self.classes_[0]}'. Give at least two."
            )
        rows = rows.view()
        rows.flags.writeable = False  # one compiled kernel then serves every caller

        def against_rest(code: int) -> tuple[np.ndarray, int]:
            signs = np.where(codes == code, 1.0, -1.0)
            return minimise(rows, signs, float(self.C), tol=self.tol, max_iter=self.max_iter)

        positives = [1] if len(self.classes_) == 2 else list(range(len(self.classes_)))
        try:
            weights, steps = zip(
                *map_jobs(against_rest, positives, n_jobs=self.n_jobs), strict=True
            )
        except np.linalg.LinAlgError as error:
            raise InputError(
                f"The SVM did not converge at C={self.C:g}: {error}. "
                "Standardise the features, or lower C."
            ) from error
        self.coef_ = np.array([w[:-1] for w in weights])
        self.intercept_ = np.array([w[-1] for w in weights])
        self.n_iter_ = max(steps)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return `(rows, classes)` scores, or `(rows,)` scores for the second of two classes."""
        check_is_fitted(self)
        rows = self._validated(X, reset=False)
        blocks = np.array_split(rows, 1 + len(rows) // 1024)  # each is widened to float64 in turn
        scores = np.concatenate([block @ self.coef_.T for block in blocks]) + self.intercept_
        return scores[:, 0] if len(self.coef_) == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score for each row."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _validated(self, *data: Any, **options: Any) -> Any:
        try:
            return validate_data(self, *data, dtype=PRECISIONS, **options)
        except ValueError as error:
            raise InputError(str(error)) from error
