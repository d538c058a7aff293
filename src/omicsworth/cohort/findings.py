"""Signs that a result could mislead. They are reported beside the verdicts that they concern, and change no model."""

from omicsworth.core.records import Record


class Finding(Record):
    fact: str
    """One sentence, without any patient's id."""
    advice: str = ""
    modality: str = ""
    """The modality whose verdicts it puts in doubt, or none if it concerns them all."""

    @property
    def text(self) -> str:
        return f"{self.fact} {self.advice}".strip()
