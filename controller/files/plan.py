"""What an import would record. It is worked out apart from the ledger, which then only has to commit it."""

from dataclasses import dataclass

from dialin.controller.campaigns.campaign import Campaign
from dialin.controller.campaigns.records import Record
from dialin.controller.errors import Invalid, Stale
from dialin.controller.files.schemas import ImportPreview

STAGES = READING, MATCHING, CHECKING, SAVING = "Reading", "Matching", "Checking", "Saving"


def stamp(campaign: Campaign) -> tuple[int, int]:
    """Changes with anything that bears on an import, such as a part code being given out."""
    return campaign.revision, len(campaign.parts)


@dataclass(frozen=True)
class Plan:
    preview: ImportPreview
    records: list[Record]
    stamp: tuple[int, int]

    def decide(self, campaign: Campaign) -> list[Record]:
        """All of it or none, for one transaction."""
        if self.preview.errors:
            raise Invalid(f"Nothing was imported. {self.preview.errors[0]}")
        if stamp(campaign) != self.stamp:
            raise Stale("The campaign changed while the file was being read. Nothing was imported; try again.")
        return self.records
