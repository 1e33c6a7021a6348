import random
import string

import pytest

from fanlane.screening.secret_files import holds_secret

TOKEN = "ghp_" + "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=36))


@pytest.mark.parametrize(
    "path",
    """.env web/.env.local prod.env .envrc a/key.pem id_ed25519 .npmrc secrets.yaml client_secret_1.json
    shop/local_settings.py settings/local.py .claude/settings.local.json
    local.properties a.tfvars .aws/config""".split(),  # noqa: SIM905
)
def test_name_is_enough(path):
    assert holds_secret(path, b"")


@pytest.mark.parametrize("path", [".env.example", "CLAUDE.local.md", "dist/secrets.js", "env.py", "keys.c", "config.h"])
def test_ordinary_name_is_not(path):
    assert not holds_secret(path, b"")


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD = 'private-9f3k2'",
        "DB_PASSWORD = 'swordfish'",
        'SECRET_KEY: str = "k3!x)9-q"',
        '{"password": "hunter2"}',
        '#define WIFI_PASSWORD "open-sesame"',
        'var a=1,c={apiKey:"k29dk3m1"};',
        "Log in with:\nexport API_TOKEN=ab12cd34\n",
        "URL = 'postgres://shop:hunter22@db/shop'",
        f"Use {TOKEN} to push.",
    ],
)
def test_password_or_key_in_the_text(text):
    assert holds_secret("a.txt", text.encode())
    assert holds_secret("a.txt", text.encode("utf-16"))


@pytest.mark.parametrize(
    "text",
    [
        "__version__ = version = '4.1.dev3+g7574e0c'",
        "PASSWORD = 'password'\nRESET_PASSWORD = 'reset_password'\nOAUTH2_TOKEN = 'oauth2-token'",
        'INVALID_PASSWORD: "auth/wrong-password",\nEND_TOKEN = "finish"',
        'e={password:"Wachtwoord",token:"keyword.control.es6",secret:t,apiKey:"${KEY_1}"}',
        'if(e.token==="heading1")t.password=n.password2',
        "self.password = password1\ntoken = base64\n",
        "API_KEY = 'your-key-123'\nURL = 'postgres://user:password@db'",
    ],
)
def test_generated_and_minified_code_holds_none(text):
    assert not holds_secret("a.js", text.encode())


def test_key_is_found_among_the_strings_of_a_compiled_file():
    noise = b"\x7fELF\0" + random.Random(0).randbytes(200_000)
    assert not holds_secret("a.so", noise)
    assert holds_secret("a.so", noise + b"\0" + TOKEN.encode() + b"\0")
