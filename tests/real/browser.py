"""Chromium, driven by Playwright."""

import pytest

from tests.real.programs import find_program


@pytest.fixture
async def page():
    """A page in a fresh headless Chromium, with Playwright's async API."""
    playwright = pytest.importorskip(
        "playwright.async_api", reason="Playwright is not installed; `make test-all` installs it"
    )
    chromium = find_program("chromium")
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        async with browser:
            context = await browser.new_context()
            yield await context.new_page()
