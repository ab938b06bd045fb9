"""Text on its way in: markup is stripped, private data is redacted and prompt injection is flagged."""

from recallery.intake.cleaning import SETTING_OF, Cleaned, Intake

__all__ = ["SETTING_OF", "Cleaned", "Intake"]
