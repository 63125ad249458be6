"""Samples to Prometheus's text format."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from math import inf

from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from monitor.daemon.metric_names import METRICS, PREFIX

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Exposition(Collector):
    """One scrape. `add_many` and histograms are written directly, since with 5,000
    cases the library's checks of every label would take most of a second."""

    def __init__(self) -> None:
        self._families: dict[str, Family] = {}
        self._lines: dict[str, list[str]] = {}

    def add(self, name: str, labels: Sequence[str], value: float | None, **more: str) -> None:
        """Nothing is added for None."""
        if value is not None:
            named = dict(zip(METRICS[name].labels.split(), map(str, labels), strict=True))
            self._family(name).add_sample(PREFIX + name, named | more, value)

    def add_many(self, name: str, samples: Iterable[tuple[tuple[str, ...], float | None]]) -> None:
        self._write(name, _layout(name), samples)

    def add_histogram(
        self,
        name: str,
        labels: tuple[str, ...],
        bounds: tuple[float, ...],
        counts: list[int],
        total: float,
    ) -> None:
        buckets = [(*labels, le) for le in _upper_bounds(bounds)]
        below = zip(buckets, accumulate(counts), strict=True)
        self._write(name, _layout(name, "_bucket", "le"), below)
        self._write(name, _layout(name, "_count"), [(labels, sum(counts))])
        self._write(name, _layout(name, "_sum"), [(labels, total)])

    def collect(self) -> Iterator[Family]:
        return iter(self._families.values())

    def render(self) -> bytes:
        parts = []
        for name, lines in self._lines.items():
            kind, _, meaning = METRICS[name]
            parts += [f"# HELP {PREFIX}{name} {meaning}\n# TYPE {PREFIX}{name} {kind}\n", *lines]
        return generate_latest(self) + "".join(parts).encode()

    def _write(
        self, name: str, layout: str, samples: Iterable[tuple[tuple[str, ...], float | None]]
    ) -> None:
        lines = [
            layout % (*map(_escaped, labels), +value)  # True becomes 1
            for labels, value in samples
            if value is not None
        ]
        self._lines.setdefault(name, []).append("".join(lines))

    def _family(self, name: str) -> Family:
        if name not in self._families:
            kind, _, meaning = METRICS[name]
            self._families[name] = Family(PREFIX + name.removesuffix("_total"), meaning, kind)
        return self._families[name]


@cache
def _layout(name: str, suffix: str = "", *more_labels: str) -> str:
    labels = ",".join(f'{label}="%s"' for label in (*METRICS[name].labels.split(), *more_labels))
    return f"{PREFIX}{name}{suffix}{{{labels}}} %s\n"


@cache
def _upper_bounds(bounds: tuple[float, ...]) -> list[str]:
    return [floatToGoString(bound) for bound in (*bounds, inf)]  # type: ignore[no-untyped-call]


@lru_cache(maxsize=65536)
def _escaped(value: str) -> str:
    return value.translate(_ESCAPES)
