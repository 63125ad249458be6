"""Columns for a terminal."""

from collections.abc import Iterator, Sequence

from monitor.cli.transcript import unstyle


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        yield "   ".join(
            cell + " " * (width - len(unstyle(cell))) for cell, width in cells
        ).rstrip()
