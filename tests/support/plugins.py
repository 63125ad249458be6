"""Making a package with entry points look installed."""

import sys
from contextlib import contextmanager

import pytest

from monitor.bots.registry import BOT_TYPES
from monitor.conditions.registry import CONDITIONS


@contextmanager
def installed(folder, module, source, entry_points):
    """`entry_points` has, for each group, names with their "module:attribute"."""
    metadata = folder / f"{module}-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in points.items())
            for group, points in entry_points.items()
        )
    )
    (folder / f"{module}.py").write_text(source, "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        _forget_plugins()
        try:
            yield
        finally:
            _forget_plugins()
            sys.modules.pop(module, None)


def _forget_plugins():
    for registry in (BOT_TYPES, CONDITIONS):
        vars(registry).pop("installed", None)
