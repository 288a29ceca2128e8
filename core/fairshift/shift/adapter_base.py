"""What the two adapters share."""

from copy import copy
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fairshift.arrays import Floats, MatrixLike
from fairshift.shift.matrices import in_order


class Adapter(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Predicts through the fitted `estimator_`."""

    # They are this estimator's X and y, and not metadata to be routed.
    __metadata_request__fit: ClassVar[dict[str, object]] = {"X_old": UNUSED, "y_old": UNUSED}

    @property
    def classes_(self) -> NDArray[np.generic]:
        """The label's values."""
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of columns that it was fitted on."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """Their names, if they had any."""
        if self._columns is None:
            raise AttributeError("It was not fitted on a data frame.")
        return np.asarray(self._columns, dtype=object)

    def predict(self, X: MatrixLike) -> NDArray[np.generic]:
        """Decide on rows of the new population.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        features = self._features(X)
        return self.estimator_.predict(features)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: MatrixLike) -> Floats:
        """Give each class's chance, for rows as in `predict`."""
        features = self._features(X)
        return self.estimator_.predict_proba(features)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: MatrixLike) -> Floats:
        """Give the inner estimator's margin, for rows as in `predict`."""
        features = self._features(X)
        return self.estimator_.decision_function(features)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.classifier_tags = copy(inner.classifier_tags or tags.classifier_tags)
        tags.classifier_tags.multi_label = False
        return tags

    def _features(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self)
        return in_order(X, self._columns)
