"""All that the journal says of one machine: its campaigns, and what is still to be put back on it."""

from collections.abc import Iterable

from dialin.controller.campaigns import records
from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.definition import Definition
from dialin.controller.campaigns.lifecycle import Move
from dialin.controller.campaigns.shelf import Shelf
from dialin.models import Recipe


class Logbook:
    def __init__(self, entries: Iterable[records.Entry] = ()) -> None:
        self.campaigns = Shelf()
        self.name: str | None = None  # of a machine that has no profile
        self.profiles: dict[str, Definition] = {}  # as the file last read, for each campaign; the newest is last
        self.production: Recipe = {}
        self.adopting: Recipe | None = None  # to be left on the machine in place of `production`
        self.disturbed = False  # pushed settings may be a trial's
        self.disturbed_by_hand = False
        self.trials = 0
        self.last_recipe: Recipe | None = None  # of the part that was started last
        self._current = ""
        for entry in entries:
            self.apply(entry)

    @property
    def current(self) -> Campaign:
        """The campaign that has the machine, or had it last."""
        return self.campaigns[self._current]

    def named(self, name: str) -> Campaign | None:
        return self.campaigns.named(name)

    def apply(self, entry: records.Entry) -> None:
        match record := entry.record:
            case records.Defined():
                if entry.campaign not in self.campaigns:
                    self.campaigns.add(Campaign(entry.campaign, record.definition, entry.time))
                    self._hand_over(entry.campaign)
                if entry.campaign == self._current and self.adopting and not record.definition.allows(self.adopting):
                    self.adopting = None
                if record.profile:
                    self.profiles.pop(entry.campaign, None)
                    self.profiles[entry.campaign] = record.profile
            case records.Installed():
                self.name = record.name
            case records.Marked(kind="resumed"):
                self._hand_over(entry.campaign)
            case records.Production():
                self.production = record.values
            case records.Adopted(apply=True):
                self.adopting, self.disturbed_by_hand = record.recipe, True
                self.trials += 1
            case records.Moved(move=Move.SET):
                self.disturbed = self.disturbed_by_hand = True
                self.trials += 1
            case records.Moved(move=Move.START):
                self.last_recipe = self.campaigns[entry.campaign].parts[record.part].planned
            case records.Marked(kind="restored"):
                self.disturbed, self.adopting = False, None
            case records.Marked(kind="restored_by_hand"):
                self.disturbed_by_hand, self.last_recipe = False, None
        self.campaigns[entry.campaign].apply(entry)

    def _hand_over(self, campaign: str) -> None:
        if self._current and self.current.status == "running":
            self.current.status = "paused"
        self._current, self.adopting = campaign, None
