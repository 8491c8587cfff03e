import subprocess
import sys

import pytest

from okami_desktop.domain.secrets import MASK, mask

VALUE = "Zx81Qw7Lm3Np9Rt5Vb2Kc6Hd4Jf0Gs8Ya1Ue"


@pytest.mark.parametrize(
    "shape",
    [
        "sk-ant-api03-{}",
        "use sk-proj-{} here",
        "sk_live_{}",
        "ghp_{}",
        "github_pat_{}",
        "glpat-{}",
        "xoxb-123-{}",
        "hf_{}",
        "AIza{}",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
        "curl -H 'Authorization: Bearer {}'",
        "Authorization: Basic {}==",
        "x-api-key: {}",
        "postgres://app:{}@db/shop",
        "redis://:{}@cache",
        "HOME=/root\nGITHUB_TOKEN={}\nLANG=C",
        "export AWS_SECRET_ACCESS_KEY='{}'",
        'declare -x STRIPE_KEY="{}"',
        "DB_PASS={}",
        '{{"apiKey": "{}"}}',
        r"{{\"client_secret\": \"{}\"}}",
        "password: {}",
        "https://example.com/?access_token={}&x=1",
        "login --password={}",
        "login --token {}",
        "curl -s -u admin:{} https://example.com",
        "mysql -u root -p{} shop",
        "sshpass -p '{}' ssh backup@example.com",
        "docker login -u ci -p {} example.com",
        "redis-cli -h db -a {} save",
        "env:\n  POSTGRES_PASSWORD: x{}y",
        'password = "my long {} phrase"',
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----",
        "-----BEGIN RSA PRIVATE KEY-----\n{}",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\n{}",
    ],
)
def test_a_secret_is_masked_once(shape):
    masked = mask(shape.format(VALUE))
    assert MASK in masked
    assert VALUE[:6] not in masked and VALUE[-6:] not in masked
    assert mask(masked) == masked


def test_what_surrounds_a_secret_stays():
    assert mask("DB_PASSWORD=hunter2hunter2; ls") == f"DB_PASSWORD={MASK}; ls"
    key_id = "AKIA" + VALUE[:16].upper()
    assert mask(f"id {key_id}\nTOKEN={VALUE}\nUSER=dev") == f"id AKIA{MASK}\nTOKEN={MASK}\nUSER=dev"


@pytest.mark.parametrize(
    "text",
    [
        "token = next_token()",
        "password = request.form['password']",
        "def login(password: str, token: Token) -> None:",
        "api_key = os.environ['API_KEY']",
        "API_KEY=$API_KEY make test",
        "TOKEN=${{ secrets.TOKEN }}",
        "MAX_TOKENS=128000000",
        '"input_tokens": 123456789',
        "token = base64_text.strip()",
        "task-management-dashboard-v2",
        "pip install sk-learn-extras",
        "ASIA_PACIFIC_REGION_NAMES = []",
        "the bearer authentication scheme",
        "pass --token followed by the value",
        "http://localhost:8080/users/@me",
        "git@github.com:okami/okami.git",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert mask(text) == text


def test_no_text_makes_masking_run_away():
    """A rule that is quadratic takes hours on these, so any timeout tells the two apart."""
    script = """
from okami_desktop.domain.secrets import mask
for unit in ("sk-", "eyJ", "eyJa-", "token", "token=", "token: ", "TOKEN_", "bearer ", "://a:",
             "--token-", "--token ", "-----BEGIN ", "AKIA", "AIza-", "xoxb-", "secret='", " "):
    mask("private key----- token=" + unit * 100_000)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
