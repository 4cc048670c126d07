"""Starts the system's own browsers, with their background networking turned off."""

import os

from axe_playwright_python.base import AXE_SCRIPT

from tests.support.programs import program

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FIREFOX_PREFERENCES = {
    "ui.systemUsesDarkTheme": 1,  # Chromium has the light theme, so both are tested.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.region.network.url": "",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def launch(playwright, name):
    if name == "chromium":
        executable = os.environ.get("CHROMIUM") or program("chromium", "chromium-browser", "google-chrome")
        return playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
    # This channel drives an unpatched Firefox, through WebDriver BiDi.
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=os.environ.get("FIREFOX") or program("firefox-esr", "firefox"),
        firefox_user_prefs=FIREFOX_PREFERENCES,
        env={**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
    )


def serious_findings(page):
    """What axe-core rates serious or critical, each with its first element."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    found = page.evaluate("axe.run({preload: false}).then(results => results.violations)")
    return [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]
