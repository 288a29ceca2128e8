"""What all of a study's questions share."""

from dataclasses import replace

from fairshift.analyses.settings import Settings
from fairshift.api import checking
from fairshift.api.checking import TableLike, Values
from fairshift.api.jobs import Jobs
from fairshift.api.own_columns import todays_process
from fairshift.models.estimators import columns_picked
from fairshift.tables.roles import Roles


class Questions:
    """The base of `Study`'s methods, whose keywords are the commands' flags."""

    jobs: Jobs
    _base: Settings
    _left_out: tuple[str, ...] = ()  # ignored by default, and not at the user's word

    def _with_own_columns(self, settings: Settings) -> Settings:
        """A pipeline that picks its columns keeps them."""
        kept = columns_picked(settings.model, self._left_out)
        ignore = tuple(column for column in settings.roles.ignore if column not in kept)
        return replace(settings, roles=replace(settings.roles, ignore=ignore))

    def _with_today(
        self,
        settings: Settings,
        today: object,
        threshold: object,
        rate: object,
        low_is_positive: object,
        favoured: Values | None,
    ) -> Settings:
        table, point = self.jobs.sources.table, settings.operating_point
        role = todays_process(table, today, threshold, rate, point, low_is_positive, favoured)
        if role and role.is_score and role.threshold is None and role.rate == point.rate:
            # Tied scores can miss the rate that was asked for. What they reach is what is held.
            settings = replace(settings, operating_point=replace(point, rate=None))
        return replace(settings, roles=replace(settings.roles, today=role)).at_todays_rate()

    def _gated(self, beyond_chance: bool) -> Roles:
        return replace(
            self._base.roles, beyond_chance=checking.switch(beyond_chance, "beyond_chance")
        )

    def _with_new(self, new: TableLike | None) -> Jobs:
        if new is None:
            return self.jobs
        return self.jobs.with_new(*checking.opened(new, self.jobs.files.table.options, "new"))
