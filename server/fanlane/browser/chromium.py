"""How Chromium is started: its one way out, and nothing that it would do unasked."""

from collections.abc import Mapping

WIDTH, HEIGHT = 1280, 800
DEBUGGING_PORT = 19222
"""On the sandbox's loopback. Like the proxy's, it is below the ephemeral range and no well-known server's."""

# Chromium refuses this port before it connects. These services have no switch that turns them off.
_NOWHERE = "http://127.0.0.1:9"
_QUIET = (
    *("--disable-background-networking", "--disable-component-update", "--disable-domain-reliability"),
    *("--disable-sync", "--disable-breakpad", "--disable-default-apps", "--disable-extensions", "--no-pings"),
    *("--disable-component-extensions-with-background-pages", "--disable-field-trial-config"),
    *("--disable-client-side-phishing-detection", "--metrics-recording-only", "--allow-browser-signin=false"),
    *(f"--{service}-url={_NOWHERE}" for service in ("gaia", "gcm-checkin", "gcm-registration")),
    f"--component-updater=url-source={_NOWHERE}",
)
_FEATURES_OFF = (
    *("AutofillServerCommunication", "NetworkTimeServiceQuerying", "OptimizationHints", "MediaRouter", "Translate"),
    *("AimEnabled", "AimServerEligibilityEnabled", "PreconnectToSearch", "LensOverlay"),
    # Each would load a hidden page at the start, for the address bar's suggestions.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # An address that says http is asked for as that, and not first on a port that nobody allowed.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
)
_UNATTENDED = (
    "--test-type",  # No bar about missing API keys covers the page.
    *("--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen"),
    *("--hide-crash-restore-bubble", "--password-store=basic", "--disable-hang-monitor"),
    *("--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows"),
    *("--disable-renderer-backgrounding", "--disable-back-forward-cache"),
)
PREFERENCES = {
    "credentials_enable_service": False,
    "profile": {"password_manager_leak_detection": False},
    "autofill": {"profile_enabled": False, "credit_card_enabled": False},
    "safebrowsing": {"enabled": False},
    "search": {"suggest_enabled": False},
    "alternate_error_pages": {"enabled": False},
    "net": {"network_prediction_options": 2},
    "browser": {"enable_spellchecking": False},
    "spellcheck": {"dictionaries": [], "dictionary": ""},
    "translate": {"enabled": False},
    # A real search engine would serve each new tab, and get each slip in the address bar.
    "default_search_provider_data": {
        "template_url_data": {"short_name": "nowhere", "keyword": "nowhere", "url": f"{_NOWHERE}/?q={{searchTerms}}"}
    },
}
"""What a new profile starts with. Each of these would otherwise ask Google about a page, a form or a keystroke."""


def switches(profile: str, lane_env: Mapping[str, str]) -> list[str]:
    """Chromium never sends requests for its own loopback to a proxy, so it reaches the lane's servers."""
    return [
        f"--user-data-dir={profile}",
        f"--proxy-server={lane_env.get('HTTPS_PROXY', _NOWHERE)}",
        f"--remote-debugging-port={DEBUGGING_PORT}",
        *("--ozone-platform=x11", "--window-position=0,0", f"--window-size={WIDTH},{HEIGHT}"),
        *("--disable-gpu", "--disable-dev-shm-usage"),
        f"--disable-features={','.join(_FEATURES_OFF)}",
        *_QUIET,
        *_UNATTENDED,
    ]
