"""A campaign's report: one HTML file with its plots inside, which says what the engineer's pages say."""

from dataclasses import dataclass

from dialin.controller.api import history, insights, views
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.files import html_pages, plots
from dialin.controller.inference import jobs

LISTED = 1000  # the newest parts and answers; an export has them all

_VERDICTS = {
    "order": "Best first",
    "values": "Measured",
    "tied": "Can't tell them apart",
    "trade_off": "Each better in its own way",
    "all_bad": "All bad",
    "skip": "Skipped",
    "best": "Best",
    "choice": "Kept",
    "pass": "Acceptable",
}


@dataclass(frozen=True)
class Advice:
    """From the engine."""

    recommended: jobs.Recommended
    merits: jobs.Merits
    mapped: jobs.Mapped | None


def has_map(campaign: Campaign, recommended: jobs.Recommended) -> bool:
    return bool(recommended.picks) and len(campaign.definition.settings) > 1


def render(machine: str, campaign: Campaign, advice: Advice) -> bytes:
    job, past = campaign.definition, history.history(None, campaign, LISTED, 0, "")
    progress = insights.progress(campaign, advice.merits)
    return html_pages.render(
        "report.html",
        machine=machine,
        job=job,
        notes=campaign.notes,
        summary=views.summary(campaign),
        history=past,
        recommendation=insights.recommendation(campaign, advice.recommended),
        progress_plot=plots.progress_plot(progress),
        map_plot=advice.mapped and plots.map_plot(insights.landscape(campaign, advice.mapped)),
        measured=list(dict.fromkeys([*job.outcomes, *(name for part in past.parts for name in part.measurements)])),
        verdicts=_VERDICTS,
    )
