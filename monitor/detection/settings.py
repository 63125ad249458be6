"""The `regression:` section of monitor.yaml and of a suite."""

from pydantic import Field

from monitor.config.model import Model
from monitor.config.values import Duration


class RegressionSettings(Model):
    false_pages_per_month: float = Field(
        1.0,
        gt=0,
        le=1000,
        description="How many false pages in 30 days the whole installation may cause at most. "
        "Every threshold follows from this, the schedules and the number of cases.",
    )
    confirm_for: Duration = Field(
        60.0,
        ge=0,
        description="How long after a suspicion the plays that must confirm it begin. "
        "A fault that is over sooner pages nobody.",
    )
    min_pass_rate: float = Field(
        0.5,
        gt=0,
        le=1,
        description="No pass rate below this is learned as normal, so a case that is broken "
        "from its first play pages too.",
    )
    rerun: bool = Field(
        True,
        description="Play suspect cases again at once. With `false`, only scheduled plays "
        "give evidence, and a page takes several runs.",
    )
    max_reruns: int = Field(
        25, ge=1, le=100, description="The most reruns of one case between two scheduled runs."
    )
    tolerance: float = Field(
        0.0,
        ge=0,
        le=0.5,
        description="The share of its usual passes that a healthy bot may lose on average, "
        "such as 0.01 for one that dips by 2% at busy hours.",
    )
    resolve_after: Duration | None = Field(
        None,
        ge=0,
        description="The least time that a case must look well before it leaves its incident. "
        "By default five runs (two hours at most), and at least three times `confirm_for`.",
    )
    remind_every: Duration = Field(
        4 * 3600.0,
        ge=0,
        description="How often receivers are reminded of an open incident; 0 for never.",
    )
