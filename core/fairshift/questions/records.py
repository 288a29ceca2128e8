"""Results as JSON. The keys are public: add to them, and never rename one."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from fairshift.cohort.cohort import RowCounts
from fairshift.metrics.finding import Finding
from fairshift.metrics.operating import Costs
from fairshift.metrics.scorecard import scorecard_record
from fairshift.notices import Notice, Spelling
from fairshift.questions.audit.analysis import Audit
from fairshift.questions.audit.local_law_144 import LawSummary
from fairshift.questions.audit.within import Within
from fairshift.questions.monitor.analysis import Monitor
from fairshift.questions.monitor.words import alert_messages, standing_messages
from fairshift.questions.shift.analysis import Shift
from fairshift.questions.tradeoff.alternatives import Alternatives
from fairshift.questions.tradeoff.alternatives_shown import candidate_name
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.render.scene import strict_json

Record = dict[str, Any]


def result_record(
    rows: RowCounts, notices: Iterable[Notice], spell: Spelling, finding: Finding | None = None
) -> Record:
    found = {"finding": finding_record(finding)} if finding else {}
    return found | {"rows": asdict(rows)} | notices_record(notices, spell)


def notices_record(notices: Iterable[Notice], spell: Spelling) -> Record:
    return {"notices": [{"code": each.code, "message": each.worded(spell)} for each in notices]}


def finding_record(finding: Finding) -> Record:
    keys = ("verdict", "sentence", "cause", "target", "attribute", "group", "against", "ratio")
    pair = {key: getattr(finding.lead, key, None) for key in ("interval", "rates", "people")}
    return {key: getattr(finding, key) for key in keys} | pair


def point_record(result: Tradeoff, at: int) -> Record:
    return {
        "c": result.frontier.points[at].c,
        "threshold": result.frontier.thresholds[at],
        "scorecard": scorecard_record(result.metrics.counts[at], result.metrics.costs),
    }


def tradeoff_record(result: Tradeoff) -> Record:
    points = [point_record(result, at) for at in range(len(result.frontier.points))]
    adapted = {"method": result.fits.method} if result.fits.method else {}
    today = {"today": scorecard_record(result.today, result.metrics.costs)} if result.today else {}
    return {
        "features": result.frontier.final.path.encoder.columns,
        "points": points,
        **adapted,
        **today,
    }


def alternatives_record(found: Alternatives, costs: Costs | None) -> Record:
    candidates = [
        {
            "kind": each.kind,
            "description": candidate_name(each),
            "is_chosen": each is found.best,
            "scorecard": scorecard_record(each.counts, costs),
        }
        for each in found.tried
    ]
    return {"candidates": candidates, "verdict": found.verdict}


def audit_record(audit: Audit, within: Within | None, law: LawSummary | None) -> Record:
    record: Record = {
        "scorecard": scorecard_record(audit.counts, audit.operating_point.costs),
        "threshold": audit.threshold if audit.subject.has_scores else None,
    }
    if within is not None:
        record["within"] = [
            {
                "attribute": each.attribute,
                "group": each.group,
                "reference": each.reference,
                "overall_gap": asdict(each.gaps.overall),
                "within_gap": asdict(each.gaps.within),
                "reverses": each.gaps.reverses,
                "rules_out_gap": each.gaps.rules_out_gap,
            }
            for each in within.comparisons
        ]
    if law is not None:
        record["local_law_144"] = asdict(law)
    return record


def shift_record(shift: Shift) -> Record:
    return {
        "discriminator_auc": shift.adaptation.reweighting.auc,
        "effective_sample_size": shift.adaptation.reweighting.effective_sample_size,
        "methods": [
            {
                "method": method,
                "scorecard": scorecard_record(each.counts, shift.operating_point.costs),
                "estimated_accuracy": each.estimated_accuracy,
            }
            for method, each in shift.results.items()
        ],
        "recommended": shift.recommended,
        "is_borne_out": shift.is_borne_out,
        "base_rates": shift.base_rates,
        "group_mix": [asdict(each) for each in shift.mix],
        "outcomes_changed": shift.outcomes is not None,
    } | (
        {"today": scorecard_record(shift.today_scored, shift.operating_point.costs)}
        if shift.today_scored
        else {}
    )


def as_plain_data(record: Record) -> Record:
    """What a reader of the JSON gets."""
    return json.loads(strict_json(record))


def monitor_record(monitor: Monitor, target: float | None) -> Record:
    return {
        "periods": [
            {
                "period": each.name,
                "is_baseline": each.is_baseline,
                "is_partial": each.is_partial,
                "scorecard": scorecard_record(each.counts),
                "estimated": scorecard_record(each.estimated) if each.estimated else None,
                "alerts": [
                    {"code": alert.signal, "message": message}
                    for alert, message in zip(
                        each.alerts, alert_messages(monitor, each), strict=True
                    )
                ],
                "labelled_share": each.labelled,
                "meets_target": each.meets(target),
            }
            for each in monitor.periods
        ],
        "standing": [
            {"code": each.latest.signal, "since": monitor.periods[each.start].name, "message": text}
            for each, text in zip(monitor.standing, standing_messages(monitor), strict=True)
        ],
    }
