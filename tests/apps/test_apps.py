"""Checks and keys, against servers on loopback."""

import ssl
import subprocess

import keyring
import pytest
from msgspec.structs import replace

from okami_desktop.domain import apps as rules
from okami_desktop.domain.apps import Endpoint, Provider
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.periods import DAY_MS, now_ms
from okami_desktop.runtime.apps import checks, fetch
from okami_desktop.runtime.apps.checks import check_endpoint, try_key
from okami_desktop.runtime.apps.service import Apps
from tests.apps.site import GOOD_KEYS, Site


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def apps(sandbox):
    return Apps(sandbox.folder)


def test_uptime_is_what_was_measured(apps, site):
    shop = apps.save_endpoint(Endpoint("", " Shop ", site.url.removeprefix("http://") + "/é a"))
    assert rules.uptime(shop.checks) is None
    for site.status in (200, 204, 200, 503):
        apps.check(shop)
    (stored,) = apps.read().endpoints
    assert rules.uptime(stored.checks) == 0.75 and site.requests[0][0] == "/%C3%A9%20a"
    assert stored.checks[-1].cause == "HTTP 503 Service Unavailable"
    assert apps.save_endpoint(replace(shop, name="Store")).checks == stored.checks
    apps.save_endpoint(replace(shop, url=site.url))
    apps.check(shop)  # Of the old address.
    assert apps.read().endpoints[0].checks == ()


def test_each_failure_names_its_cause(site, monkeypatch):
    with Site() as other:
        site.redirect = other.url
        assert check_endpoint(site.url).status == 200 and other.requests
    assert "refused" in check_endpoint(other.url).cause
    site.redirect = site.url
    assert "again and again" in check_endpoint(site.url).cause
    site.redirect = "mailto:"
    assert "other than a web address" in check_endpoint(site.url).cause
    site.redirect = ""
    monkeypatch.setattr(checks, "TIMEOUT_S", 0.2)
    assert check_endpoint(f"{site.url}/trickle").cause == "No answer within 0.2 s"


def test_certificates(tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -days 9 -subj /CN=site -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    with Site(pem) as site:
        assert check_endpoint(site.url).cause.startswith("Certificate refused: self")
        monkeypatch.setattr(fetch, "trusted", lambda: ssl.create_default_context(cafile=pem))
        check = check_endpoint(site.url)
    assert check.is_up and round((check.certificate_ms - now_ms()) / DAY_MS) == 9


@pytest.mark.parametrize(
    "url", ["", "file:///a", "javascript:alert(1)", "https://", "http://[", "https://a:b@c.example"]
)
def test_only_web_addresses(url):
    with pytest.raises(InvalidInputError):
        rules.clean_url(url)


def test_a_key_may_go_over_plain_http_only_to_loopback():
    for url in ("http://api.example", "http://localhost.example", "http://127.0.0.1.example"):
        with pytest.raises(InvalidInputError, match="Plain http"):
            rules.clean_base_url(url)
    assert rules.clean_base_url(" HTTP://[::1]:80/v1/ ") == "http://[::1]:80/v1"
    assert rules.clean_base_url("api.example/v1") == "https://api.example/v1"


@pytest.mark.parametrize(
    ("dialect", "path", "header"),
    [
        ("anthropic", "/v1/models?limit=1000", "x-api-key"),
        ("openai", "/v1/models", "authorization"),
        ("gemini", "/v1/models?pageSize=1000", "x-goog-api-key"),
        ("openrouter", "/v1/key", "authorization"),
    ],
)
def test_each_dialect(site, dialect, path, header):
    check = try_key(Provider("", "A", f"{site.url}/v1", dialect), GOOD_KEYS[0])
    assert (check.cause, check.answer) == ("", "2 models: small, large")
    assert site.requests[0][0] == path and site.requests[0][1][header].endswith(GOOD_KEYS[0])


def test_a_page_is_no_proof_and_a_redirect_gets_no_key(site):
    assert "not a list of models" in try_key(Provider("", "A", site.url), GOOD_KEYS[0]).cause
    with Site() as other:
        site.redirect = f"{other.url}/v1/models"
        assert "redirects" in try_key(Provider("", "A", f"{site.url}/v1"), GOOD_KEYS[0]).cause
    assert other.requests == []


def test_the_life_of_a_key(apps, site, sandbox):
    first = apps.save_provider(Provider("", "Acme", f"{site.url}/v1"), f" {GOOD_KEYS[0]}\n")
    assert site.requests == []
    with pytest.raises(OkamiError, match=r"(?s)old one stays.*401.*•••••• is wrong"):
        apps.save_provider(first, "tiny")
    apps.test(first)
    assert apps.read().providers[0].checks[-1].is_up
    second = apps.save_provider(first, GOOD_KEYS[1])
    assert second.fingerprint != first.fingerprint
    holders = [path.name for path in sandbox.data.iterdir() if b"orchard" in path.read_bytes()]
    assert holders == ["secrets.json"]
    with Site() as other:
        moved = replace(second, url=f"{other.url}/v1")
        with pytest.raises(OkamiError, match="Enter the key again"):
            apps.save_provider(moved, "")
        with pytest.raises(OkamiError, match="No key is stored"):
            apps.test(moved)  # As after an edit of the file.
        assert other.requests == []
        assert apps.save_provider(moved, GOOD_KEYS[1]).fingerprint == second.fingerprint
    apps.remove_provider(moved)
    assert (sandbox.data / "secrets.json").read_text() == "{}"


def test_with_a_keyring_no_file_holds_the_key(apps, site, sandbox, monkeypatch):
    class Ring(dict):
        def get_password(self, service, name):
            return self.get(name)

        def set_password(self, service, name, secret):
            self[name] = secret

        def delete_password(self, service, name):
            del self[name]

    monkeypatch.setattr(keyring.core, "_keyring_backend", ring := Ring())
    provider = apps.save_provider(Provider("", "Acme", f"{site.url}/v1"), GOOD_KEYS[0])
    apps.test(provider)
    assert (
        apps.read().providers[0].checks[-1].is_up and "system's keyring" in apps.vault.whereabouts
    )
    assert not [path for path in sandbox.data.iterdir() if b"orchard" in path.read_bytes()]
    apps.remove_provider(provider)
    assert ring == {}


def test_no_secret_is_stored_in_the_open_and_a_damaged_registry_is_kept(apps, site, sandbox):
    with pytest.raises(InvalidInputError, match="secret"):
        apps.save_endpoint(Endpoint("", "A", f"{site.url}/?token=a1b2c3d4e5"))
    (sandbox.data / "apps.json").write_text('{"endpoints": [')
    with pytest.raises(OkamiError, match="Mend or remove"):
        apps.save_endpoint(Endpoint("", "A", site.url))
    assert (sandbox.data / "apps.json").read_text() == '{"endpoints": ['


def test_the_demo_contacts_nothing(sandbox, site):
    apps = Apps(sandbox.folder, is_demo=True)
    with pytest.raises(OkamiError, match="demo"):
        apps.check(apps.save_endpoint(Endpoint("", "A", site.url)))
    assert site.requests == []
