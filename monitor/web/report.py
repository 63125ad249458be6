"""`run --html`: conversations as one file that loads nothing else."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

from markupsafe import Markup

from monitor.records.plays import Play
from monitor.web.rendering import STATIC, WORST_FIRST, render


def as_html(plays: Sequence[Play]) -> str:
    style = (STATIC / "style.css").read_text("utf-8")
    return render(
        "report.html",
        plays=sorted(plays, key=lambda play: WORST_FIRST.index(play.outcome)),
        totals=Counter(play.outcome for play in plays),
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
