"""How close texts are in meaning."""

import math
from collections.abc import Sequence
from functools import partial
from operator import mul
from typing import Any

from monitor.llm.answers import CallError
from monitor.llm.client import Llm


async def similarities(llm: Llm, text: str, references: Sequence[str]) -> dict[str, float]:
    """The cosine similarity of `text` to each reference, from one call. Raises PlayError."""
    texts = list(dict.fromkeys([text, *references]))
    return dict(zip(texts, await llm.embed(texts, partial(_cosines, len(texts))), strict=True))


def _cosines(expected: int, vectors: list[Any]) -> list[float]:
    try:
        first = vectors[0]
        cosines = [
            sum(map(mul, first, other)) / (math.hypot(*first) * math.hypot(*other))
            for other in vectors
            if len(other) == len(first)
        ]
    except (ArithmeticError, IndexError, TypeError):
        cosines = []
    if not len(cosines) == len(vectors) == expected or not all(map(math.isfinite, cosines)):
        raise CallError("the answer is not one vector for each text")
    return [round(cosine, 6) for cosine in cosines]  # the same text must reach a threshold of 1
