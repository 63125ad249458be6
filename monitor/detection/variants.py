"""Follows a value that should stay the same, and tells a change from a rotation."""

from monitor.detection.state import Variants

_STREAK, _STREAK_IN_ROTATION = 3, 30


def follow(
    variants: Variants, value: str, at: float, rotating: bool = False, certain: bool = False
) -> str | None:
    """Returns the former value once another has settled, or at once if that is `certain`."""
    if variants.streak and value != variants.other:
        # A running vote, so that a rare value which happened to come first does not stay usual.
        variants.plays = max(variants.plays - variants.streak, 0)
        variants.rotates, variants.streak = True, 0
    if not variants.plays:
        variants.usual = value
    if value == variants.usual:
        variants.plays += 1
        return None
    if not variants.streak:
        variants.other, variants.since = value, at
    variants.streak += 1
    needed = _STREAK_IN_ROTATION if rotating or variants.rotates else _STREAK
    certain = certain and needed == _STREAK
    if variants.streak < needed and not certain:
        return None
    former, established = variants.usual, certain or variants.plays >= needed
    variants.rotates = not established
    variants.usual, variants.plays, variants.streak = value, variants.streak, 0
    return former if established else None
