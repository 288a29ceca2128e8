"""What a model learns from, and whom it must be fair to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.metrics.counts import People
from fairshift.notices import InputError
from fairshift.tables.encoding import Encoder
from fairshift.tables.labels import NEGATIVE, POSITIVE


@dataclass(frozen=True, eq=False)
class Training:
    """Rows with no label add nothing to the loss, and still count in the parity constraint."""

    encoder: Encoder
    frame: pd.DataFrame
    people: People

    def __post_init__(self) -> None:
        if not all(np.any(self.people.labels == side) for side in (NEGATIVE, POSITIVE)):
            raise InputError(
                "Once rows are held out for scoring, those left to learn from have only one "
                "value of the label. Add rows with the rarer value."
            )

    @property
    def loss_weights(self) -> Floats:
        return np.isin(self.people.labels, (NEGATIVE, POSITIVE)).astype(float)
