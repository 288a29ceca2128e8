"""A decision rule: one model, its encoding and its threshold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.models.model_path import ModelPath
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.tables.encoding import CategoryEncoding
from fairshift.tables.labels import Outcome
from fairshift.tables.spelling import matching_name
from fairshift.tables.table import Table


@dataclass(frozen=True, eq=False)
class Rule:
    """`family` has a single point."""

    family: ModelPath
    threshold: float
    outcome: Outcome

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(encoding.column for encoding in self.family.encoder.encodings)

    def scores(self, table: Table) -> Floats:
        return self.family.scorer(self.family.encoder.transform(self._own_columns(table)))(0)

    def decisions(self, scores: Floats) -> np.ndarray:
        """In the label's own values."""
        sides = (" or ".join(side) for side in (self.outcome.negative, self.outcome.positive))
        return np.array(list(sides), dtype=object)[(scores >= self.threshold).astype(int)]

    def unfamiliar(self, table: Table) -> list[Notice]:
        frame, notices = self._own_columns(table), []
        for encoding in self.family.encoder.encodings:
            if isinstance(encoding, CategoryEncoding) and encoding.values:
                values = frame[encoding.column]
                unseen = values[(encoding.places(values) < 0) & values.notna()]
                if len(unseen):
                    message = (
                        f"{quoted(encoding.column)} has values that the model does not know in "
                        f"{counted(len(unseen), 'row')}: {listed(unseen.unique(), most=3)}. They "
                        "add nothing to the score."
                    )
                    notices.append(Notice("unseen_categories", message, warning=True))
        return notices

    def _own_columns(self, table: Table) -> pd.DataFrame:
        found = {column: matching_name(column, table.columns) for column in self.features}
        if absent := [column for column, twin in found.items() if twin is None]:
            raise InputError(
                f"The model needs the columns {listed(absent, most=12)}, which the table lacks. "
                "Add them, or give them these names."
            )
        return pd.DataFrame({column: table.frame[twin] for column, twin in found.items()})
