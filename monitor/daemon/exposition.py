"""Samples to Prometheus's text format."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from monitor.daemon.metric_names import METRICS, PREFIX

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Exposition(Collector):
    """One scrape. A metric with a sample for each case is written directly, since with 5,000
    cases the library's checks of every label would take most of a second."""

    def __init__(self) -> None:
        self._families: dict[str, Family] = {}
        self._lines: dict[str, list[str]] = {}

    def add(self, name: str, labels: Sequence[str], value: float | None, **more: str) -> None:
        """Nothing is added for None."""
        if value is not None:
            self._family(name).add_sample(PREFIX + name, _named(name, labels) | more, value)

    def add_many(self, name: str, samples: Iterable[tuple[tuple[str, ...], float | None]]) -> None:
        lines = [
            f"{_series(name, labels)} {value}\n" for labels, value in samples if value is not None
        ]
        self._lines.setdefault(name, []).extend(lines)

    def add_histogram(
        self,
        name: str,
        labels: Sequence[str],
        bounds: Sequence[float],
        counts: list[int],
        total: float,
    ) -> None:
        family, named = self._family(name), _named(name, labels)
        for bound, below in zip((*bounds, float("inf")), accumulate(counts), strict=True):
            le = floatToGoString(bound)  # type: ignore[no-untyped-call]
            family.add_sample(f"{family.name}_bucket", named | {"le": le}, below)
        family.add_sample(f"{family.name}_count", named, sum(counts))
        family.add_sample(f"{family.name}_sum", named, total)

    def collect(self) -> Iterator[Family]:
        return iter(self._families.values())

    def render(self) -> bytes:
        parts = []
        for name, lines in self._lines.items():
            kind, _, meaning = METRICS[name]
            parts += [f"# HELP {PREFIX}{name} {meaning}\n# TYPE {PREFIX}{name} {kind}\n", *lines]
        return generate_latest(self) + "".join(parts).encode()

    def _family(self, name: str) -> Family:
        if name not in self._families:
            kind, _, meaning = METRICS[name]
            self._families[name] = Family(PREFIX + name.removesuffix("_total"), meaning, kind)
        return self._families[name]


def _named(name: str, values: Sequence[str]) -> dict[str, str]:
    return dict(zip(METRICS[name].labels.split(), map(str, values), strict=True))


def _series(name: str, values: Sequence[str]) -> str:
    return _layout(name).format(*map(_escaped, values))


@cache
def _layout(name: str) -> str:
    labels = ",".join(f'{label}="{{}}"' for label in METRICS[name].labels.split())
    return PREFIX + name + "{{" + labels + "}}"


@lru_cache(maxsize=65536)
def _escaped(value: str) -> str:
    return value.translate(_ESCAPES)
