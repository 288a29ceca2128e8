"""Feature augmentation for logistic regression, solved with no augmented matrix.

The loss sees only a = shared + old on old rows, and b = shared + new on new rows. For any a and b
the penalty P on the three blocks is least at shared = (a + b) / 3, where it comes to

    ⅓ (aᵀPa + bᵀPb − aᵀPb).

So the model is one logistic regression for each domain, and only that penalty joins the two. The
solution is the same, for a third of the data and a fraction of the Hessian's cost.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.loss import Evaluation, LogisticLoss

_COUPLING = np.array([[2, -1], [-1, 2]]) / 3


class TwoDomainLoss(LogisticLoss):
    """The loss on `with_domains`, for a solver with no constraint. θ is the old's, then the new's.

    `old` and `new` are each domain's loss, with no penalty. `penalty` is that of one block, and
    `ridge` is that of each domain's own intercept.
    """

    def __init__(self, old: LogisticLoss, new: LogisticLoss, penalty: Matrix, ridge: float) -> None:
        self._old = old
        self._new = new
        self.size = old.size + new.size
        if np.isscalar(penalty):
            penalty = penalty * sparse.eye_array(old.size - 1)
        with_intercept = sparse.block_diag([penalty, np.zeros((1, 1))])
        self.penalty = sparse.csr_array(sparse.kron(_COUPLING, with_intercept))
        # The shared intercept is free, so only the gap between the two intercepts is penalised.
        # That penalty is ½ (gᵀθ)², with this g.
        gap = np.concatenate([-old.design.centre, [1], new.design.centre, [-1]])
        self._intercept_gap = np.sqrt(ridge / 2) * gap

    def start(self) -> Floats:
        return np.zeros(self.size)

    def joined(self, coef: Floats, intercept: Floats) -> Floats:
        """Return the θ at which both domains have this one plain model."""
        return np.append(self._old.joined(coef, intercept), self._new.joined(coef, intercept))

    def split(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return the coefficients on the columns of `with_domains`, and the shared intercept."""
        old_theta, new_theta = np.split(theta, 2)
        on_old, old_intercept = self._old.split(old_theta)
        on_new, new_intercept = self._new.split(new_theta)
        shared = (on_old + on_new) / 3
        intercept = (old_intercept + new_intercept) / 2
        own_intercepts = [old_intercept - intercept, new_intercept - intercept]
        return np.concatenate([shared, on_old - shared, on_new - shared, own_intercepts]), intercept

    def at(self, theta: Floats) -> Evaluation:
        old_theta, new_theta = np.split(theta, 2)
        old = self._old.at(old_theta)
        new = self._new.at(new_theta)
        gap = self._intercept_gap
        penalty_gradient = self.penalty @ theta + gap * (gap @ theta)
        value = old.value + new.value + float(penalty_gradient @ theta) / 2
        gradient = np.append(old.gradient, new.gradient) + penalty_gradient
        return Evaluation(theta, value, gradient, np.append(old.error, new.error))

    def hessian(self, at: Evaluation) -> Floats:
        of_rows = linalg.block_diag(*(loss.hessian(part) for loss, part in self._by_domain(at)))
        return of_rows + self.penalty + np.outer(self._intercept_gap, self._intercept_gap)

    def hessian_diagonal(self, at: Evaluation) -> Floats:
        of_rows = [loss.hessian_diagonal(part) for loss, part in self._by_domain(at)]
        return np.concatenate(of_rows) + self.penalty.diagonal() + self._intercept_gap**2

    def _by_domain(self, at: Evaluation) -> list[tuple[LogisticLoss, Evaluation]]:
        """Return each domain's loss with its own rows' errors, which are all a Hessian needs."""
        old_error, new_error = np.split(at.error, [len(self._old.weights)])
        return [
            (self._old, replace(at, error=old_error)),
            (self._new, replace(at, error=new_error)),
        ]
