"""All that the journal says of one machine: its campaigns, and what is still to be put back on it."""

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition, Job
from dialin.controller.campaigns.lifecycle import Move, PartState
from dialin.controller.errors import SetupError
from dialin.models import Recipe


class Logbook:
    def __init__(self) -> None:
        self.campaigns: dict[str, Campaign] = {}
        self.production: Recipe = {}
        self.disturbed = False  # pushed settings may be a trial's
        self.disturbed_by_hand = False
        self.trials = 0
        self.last_recipe: Recipe | None = None  # of the part that was started last

    def named(self, name: str) -> Campaign | None:
        return next((c for c in self.campaigns.values() if c.definition.campaign.name == name), None)

    def apply(self, entry: records.Entry) -> None:
        match record := entry.record:
            case records.Defined() if entry.campaign not in self.campaigns:
                self.campaigns[entry.campaign] = Campaign(entry.campaign, record.definition)
            case records.Production():
                self.production = record.values
            case records.Moved(move=Move.SET):
                self.disturbed = self.disturbed_by_hand = True
                self.trials += 1
            case records.Moved(move=Move.START):
                self.last_recipe = self.campaigns[entry.campaign].parts[record.part].planned
            case records.Marked(kind="restored"):
                self.disturbed = False
            case records.Marked(kind="restored_by_hand"):
                self.disturbed_by_hand, self.last_recipe = False, None
        self.campaigns[entry.campaign].apply(entry)


def revise(campaign: Campaign, job: Job) -> list[records.Record]:
    """The record that brings a campaign in line with an edited profile, if its history still has a meaning there."""
    old, new = campaign.definition, Definition.of(job, campaign.definition.seed)
    if new.model_dump() == old.model_dump():
        return []
    if used := [part.recipe for part in campaign.parts.values() if part.state not in _UNUSED]:
        try:
            new.space.encode(used)
            for name, table in old.settings.items():
                if table.unit and new.settings[name].unit != table.unit:
                    raise ValueError(f"{name} was in {table.unit}")
        except ValueError as error:
            raise SetupError(
                f"The settings no longer fit the parts made in {old.campaign.name!r}: {error}. "
                "Undo the edit, or begin another campaign with a new name under [campaign]."
            ) from error
    return [records.Defined(definition=new)]


_UNUSED = (PartState.PLANNED, PartState.DROPPED)
