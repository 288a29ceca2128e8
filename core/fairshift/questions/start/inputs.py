"""The features that a model would use, for the user to see and change before any is fitted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.cohort import Cohort
from fairshift.cohort.screening import Screening, screened, with_reasons
from fairshift.notices import InputError
from fairshift.people.derived import with_derived
from fairshift.people.groups import Attribute
from fairshift.people.left_out import left_out
from fairshift.people.protected import read_attributes
from fairshift.people.roles import Roles
from fairshift.reading.table import Table
from fairshift.text import Column, Text, listed

_MOST_LISTED = 12  # columns; a longer list would bury the sentences after it


@dataclass(frozen=True)
class ModelInputs:
    """The columns that models `read`, and those that are `left_out`.

    `left_out` maps each column to the reason, which is empty where it was the user's choice.
    """

    read: tuple[str, ...]
    left_out: Mapping[str, str]
    screening: Screening

    @classmethod
    def of(cls, table: Table, roles: Roles) -> "ModelInputs":
        """Return the inputs under these roles, even if they are too incomplete to fit a model."""
        with suppress(InputError):
            cohort = build_cohort_to_fit(Sources(table), AnalysisSettings(roles))
            return cls.of_cohort(table, cohort)
        # Screening for proxies needs only the groups, and not the label.
        features = roles.kinds(table, roles.features(table))
        attributes: tuple[Attribute, ...] = ()
        with suppress(InputError):
            attributes = read_attributes(with_derived(table, roles), roles)[0]
        screening = screened(table.frame, features, attributes, roles.use)
        return cls._of_screening(table, roles, screening)

    @classmethod
    def of_cohort(cls, table: Table, cohort: Cohort) -> "ModelInputs":
        """Return the inputs of the models that are fitted to this cohort."""
        return cls._of_screening(table, cohort.roles, cohort.screening)

    @classmethod
    def _of_screening(cls, table: Table, roles: Roles, screening: Screening) -> "ModelInputs":
        ignored = roles.only_ignored
        reasons: dict[str, str] = dict.fromkeys(ignored, "")
        reasons.update(left_out(table, ignored))  # identifiers and names
        reasons.update(screening.left_out)  # protected traits and their proxies
        read = (column for column in roles.features(table) if column not in reasons)
        return cls(tuple(read), reasons, screening)

    @property
    def sentences(self) -> list[Text]:
        """Which columns the models read, which they do not and why, and which values are merged."""
        if self.read:
            columns = listed(Column, self.read, _MOST_LISTED)
            sentences = [Text("Our models read {columns}.", columns=columns)]
        else:
            sentences = [Text("Our models read nothing.")]
        reasons = {column: reason for column, reason in self.left_out.items() if reason}
        if reasons:
            sentences.append(Text("They do not read {columns}.", columns=with_reasons(reasons)))
        sentences += map(self.screening.merge_sentence, self.screening.merged)
        return sentences
