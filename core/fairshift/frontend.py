"""The names that the dashboard may import from the core.

It may also import `render`, `text`, `notices`, `limits` and the options directly. This is not a
public API. Add a name when a page needs it. A page that needs many should ask its question's result
for blocks instead.
"""

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import MAX_SEED, AnalysisSettings, Sources
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.operating import DEFAULT_THRESHOLD, Costs, OperatingPoint, Standing
from fairshift.metrics.standard import Standard
from fairshift.models.adjusted import READS_GROUPS
from fairshift.models.exported import SQL_TABLE, ExportedModel
from fairshift.models.learners import learner_for
from fairshift.models.model_path import Inputs
from fairshift.models.sql.support import sql_dialects, why_no_sql
from fairshift.models.tilted import INFERS_GROUPS
from fairshift.people.chances import could_be_probabilities
from fairshift.people.counted import count_columns
from fairshift.people.decisions import LOW, favoured_values, label_sides, scores_wanted, wanting
from fairshift.people.derived import birth_columns, flag_columns, with_derived, with_one_hot
from fairshift.people.groups import banded
from fairshift.people.guessing import (
    guess_audited,
    is_named_as_amount,
    likely_join,
    needs_cut,
    with_label,
)
from fairshift.people.labels import LabelCut, Outcome, label_values, matching_value
from fairshift.people.left_out import left_out
from fairshift.people.protected import default_edges, has_group_probabilities
from fairshift.people.roles import (
    ANY_COLUMN,
    AuditedColumn,
    Bands,
    Merge,
    OneHot,
    Reference,
    Role,
    Roles,
    Today,
    Where,
)
from fairshift.people.row_weights import read_amounts
from fairshift.questions.analysis.audited import ColumnCut, audit_model
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.workspace import FileMark, Files, Workspace
from fairshift.questions.audit.amounts.pay import Pay, read_amount
from fairshift.questions.audit.amounts.result import AmountResult
from fairshift.questions.audit.individuals import LIMITS, has_individuals
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.audit.several import (
    MAX_COLUMNS_AUDITED,
    SeveralAudits,
    audit_columns,
    audit_result,
)
from fairshift.questions.monitor.log import LogSources, Monitoring
from fairshift.questions.monitor.result import MonitorResult
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.recheck.result import RecheckResult
from fairshift.questions.review.amounts import (
    amounts_card,
    amounts_details,
    amounts_grid,
    amounts_notes,
    amounts_report,
    amounts_summary,
)
from fairshift.questions.review.cheapest import error_meanings
from fairshift.questions.review.pinning import refit_differs
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import Review
from fairshift.questions.review.screen import first_screen, review_details
from fairshift.questions.review.summary import review_summary
from fairshift.questions.review.words import reads_audited
from fairshift.questions.shared.frontier_sliders import typed_cutoff
from fairshift.questions.shared.roles_words import describe_roles
from fairshift.questions.shift.difference import Difference
from fairshift.questions.shift.populations import Populations
from fairshift.questions.shift.result import ShiftResult
from fairshift.questions.shift.words import carried_over
from fairshift.questions.start.answers import MOST_VALUES, Answers, ColumnAnswer, Question
from fairshift.questions.start.inputs import ModelInputs
from fairshift.questions.start.overview import (
    ColumnSummary,
    Overview,
    carried_roles,
    columns_sheet,
    commonest_values,
    groups_sheet,
    overview_headline,
    overview_of,
    score_range,
    summarise_columns,
    values_sheet,
    values_text,
)
from fairshift.questions.tradeoff.alternatives import Alternative, SearchTerms
from fairshift.questions.tradeoff.alternatives_shown import candidate_rank
from fairshift.questions.tradeoff.directions import directable
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.person import Among, OnePerson, PersonChoice
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.questions.tradeoff.search import Search
from fairshift.questions.tradeoff.search_shown import search_notice
from fairshift.questions.tradeoff.setting import SettingResult
from fairshift.questions.view_state import ViewState
from fairshift.reading.as_written import as_written
from fairshift.reading.cells import read_cells, unpacked
from fairshift.reading.columns import Kind
from fairshift.reading.dating import holds_dates
from fairshift.reading.no_answer import is_usual_no_answer
from fairshift.reading.spelling import PLAIN_NUMBER, matching_name, number_text, typed_number
from fairshift.reading.table import Table, as_categories, as_numbers, read_bytes, read_table
from fairshift.reading.workbooks import sheet_names
from fairshift.rechecking import read_new_data
from fairshift.storage.model_file import UNREAD_TREES, has_unread_trees, model_bytes, read_model
from fairshift.storage.writing import write_whole
from fairshift.study_file import (
    STUDY_SUFFIX,
    LogRole,
    SavedFile,
    SavedLogFile,
    SavedStudy,
    link_text,
    read_link,
    read_study,
    study_bytes,
)
