"""Registers the fixtures for outside programs, and sorts the tests that use them."""

import os

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [
    "tests.real.programs",
    "tests.real.browser",
    "tests.real.kubernetes",
    "tests.real.llama",
    "tests.real.postgres",
    "tests.real.prometheus",
    "tests.real.rasa",
    "tests.support.watching",
]

QUICK_FIXTURES = {"program", "postgres_server", "pushgateway"}
# One worker plays all the tests of each: the server is shared, or fills the machine by itself.
GROUPED_FIXTURES = {"kubernetes", "llama_server", "rasa_server"}
SLOW_FIXTURES = GROUPED_FIXTURES | {"alertmanager", "page", "private_postgres", "prometheus"}


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    for item in items:
        used = set(item.fixturenames)
        if used & (QUICK_FIXTURES | SLOW_FIXTURES):
            item.add_marker(pytest.mark.real)
        if used & SLOW_FIXTURES:
            item.add_marker(pytest.mark.slow)
        for name in used & GROUPED_FIXTURES:
            item.add_marker(pytest.mark.xdist_group(name))


def fail_skip_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))
