"""Every alternative on one chart of quality against fairness."""

import numpy as np

from fairshift.analyses.tradeoff.alternatives import Alternatives
from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.notices import quoted
from fairshift.reporting.charts import style
from fairshift.reporting.charts.frontier import target_line, today_mark
from fairshift.reporting.charts.scene import Chart
from fairshift.reporting.text import alternatives

_LOOKS = ((style.BLUE, 6, "circle"), (style.ORANGE, 6, "square"), (style.GREEN, 7, "diamond"))


def alternatives_chart(found: Alternatives) -> Chart:
    """Where outcomes are missing, a setting is drawn at the worst that they allow."""
    metric = found.brief.goal.metric

    def place(counts: Counts) -> tuple[Floats, Floats]:
        bad = counts.everyone.bad_among_favoured()
        worst = np.where(counts.everyone.favours_unlabelled, bad.high, bad.value)
        return np.atleast_1d(counts.estimate(metric).value), np.atleast_1d(1 - worst)

    today, paths = place(found.today), {name: place(c) for name, c in found.paths.items()}
    dropped = found.off_paths
    lone = np.array([place(each.counts) for each in dropped]).reshape(-1, 2).T
    wide, up = (
        style.span(today[at], lone[at], *(p[at] for p in paths.values()), pad=0.1) for at in (0, 1)
    )
    traces = [
        style.line(wide, [today[1][0]] * 2, style.GREY, width=1),
        *(
            target_line(found.brief.goal.level or 0, wide, up)
            if metric is Metric.IMPACT_RATIO
            else []
        ),
        *(
            style.dots(*paths[n], *look, name=style.plain(n))
            for n, look in zip(paths, _LOOKS, strict=False)
        ),
    ]
    if dropped:
        hover = [style.plain(alternatives.name(each)) for each in dropped]
        traces.append(
            style.dots(
                lone[0],
                lone[1],
                style.PINK,
                8,
                "x",
                name="Trees without one column",
                hovertext=hover,
            )
        )
    traces += today_mark(today[0][0], today[1][0], wide)
    if found.best:
        x, y = place(found.best.counts)
        traces.append(style.ring(x[0], y[0]) | {"name": "Chosen", "showlegend": True})
    is_range = any(each.counts.everyone.favours_unlabelled for each in found.tried)
    good = (
        f"{quoted(found.outcome.favourable_name, 25)} among the favoured{', at worst' * is_range}"
    )
    layout = style.layout(
        style.metric_axis(metric, wide), style.axis(good, up, tickformat=".1~%"), legend=True
    )
    return Chart("Quality against fairness, at today's rate", layout, traces, height=380)
