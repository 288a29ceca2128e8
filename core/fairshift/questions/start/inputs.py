"""What a model would read of a table, for the user to see and change before any is fitted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.cohort import Cohort
from fairshift.cohort.screening import Screening, screened, with_reasons
from fairshift.notices import InputError, listed
from fairshift.people.derived import with_derived
from fairshift.people.groups import Attribute
from fairshift.people.left_out import left_out
from fairshift.people.protected import read_attributes
from fairshift.people.roles import Roles
from fairshift.reading.table import Table

_MOST_LISTED = 12


@dataclass(frozen=True)
class ModelInputs:
    """`left_out` has each such column's reason, or nothing where it was the user's choice."""

    read: tuple[str, ...]
    left_out: Mapping[str, str]
    screening: Screening

    @classmethod
    def of(cls, table: Table, roles: Roles) -> "ModelInputs":
        with suppress(InputError):
            return cls.of_cohort(
                table, build_cohort_to_fit(Sources(table), AnalysisSettings(roles))
            )
        # The roles are not yet whole, but stand-ins need only the groups.
        features = roles.kinds(table, roles.features(table))
        attributes: tuple[Attribute, ...] = ()
        with suppress(InputError):
            attributes = read_attributes(with_derived(table, roles), roles)[0]
        return cls._after(table, roles, screened(table.frame, features, attributes, roles.use))

    @classmethod
    def of_cohort(cls, table: Table, cohort: Cohort) -> "ModelInputs":
        return cls._after(table, cohort.roles, cohort.screening)

    @classmethod
    def _after(cls, table: Table, roles: Roles, screening: Screening) -> "ModelInputs":
        ignored = [column for column, role in roles.by_column.items() if role == "ignored"]
        reasons = dict.fromkeys(ignored, "") | left_out(table, ignored) | dict(screening.left_out)
        read = (column for column in roles.features(table) if column not in reasons)
        return cls(tuple(read), reasons, screening)

    @property
    def sentences(self) -> list[str]:
        said = [f"Our models read {listed(self.read, _MOST_LISTED) or 'nothing'}."]
        if reasons := {column: why for column, why in self.left_out.items() if why}:
            said.append(f"They do not read {with_reasons(reasons)}.")
        return [*said, *map(self.screening.merge_sentence, self.screening.merged)]
