"""The top-level keys of monitor.yaml that say what is kept, where and for how long."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from monitor.config.model import Model
from monitor.config.values import Duration, Origin


class Retention(Model):
    passes: Duration = Field(
        86400, gt=0, description="How long the transcript of a passing play is kept."
    )
    failures: Duration = Field(
        30 * 86400,
        gt=0,
        description="How long any other transcript is kept, and a case's last good one.",
    )
    history: Duration = Field(
        90 * 86400,
        gt=0,
        description="How long outcomes, closed incidents and change events are kept.",
    )
    max_transcripts: int = Field(
        200_000, ge=100, description="Past this many, the oldest go early, passing ones first."
    )
    max_runs: int = Field(
        1_000_000, ge=100, description="Past this many, the oldest runs' outcomes go early."
    )


class StoreSettings(Model):
    storage: str = Field(
        "botcanary.db",
        min_length=1,
        validate_default=True,
        description="A SQLite file, or a postgresql:// URL.",
    )
    retention: Retention = Field(default_factory=Retention, description="What is kept how long.")

    @field_validator("storage")
    @classmethod
    def _locate(cls, storage: str, info: ValidationInfo) -> str:
        scheme, is_url, rest = storage.partition("://")
        if not is_url:
            folder = info.context.folder if isinstance(info.context, Origin) else Path()
            return str((folder / Path(storage).expanduser()).absolute())
        if scheme not in ("postgresql", "postgres"):
            raise ValueError("`storage` is a file's path, or a URL that starts with postgresql://")
        return f"postgresql://{rest}"
