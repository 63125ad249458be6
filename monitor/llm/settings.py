"""The `llm` section of monitor.yaml."""

from pydantic import Field

from monitor.config.model import Model


class LlmSettings(Model):
    model: str = Field(description="The model for the judge and the generated user.")

    def lacks(self, role: str) -> str | None:
        """What to add to monitor.yaml for "judge", "generator" or "embeddings", if anything."""
        return None
