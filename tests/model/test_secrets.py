"""Every key here is made at run time, so that the repository holds nothing for a scanner to find."""

import base64
import random
import string
import subprocess
import sys

import pytest

from fanlane.model.secrets import has_secret

chance = random.Random(0)
HEX = "0123456789abcdef"


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(chance.choices(letters, k=length))


def encoded(size):
    return base64.b64encode(chance.randbytes(size)).decode()


def header(kind):
    return f"-----BEGIN {kind}-----"


VENDOR_KEYS = {
    "anthropic": f"sk-ant-api03-{noise(40)}_{noise(20)}-{noise(31)}AA",
    "anthropic subscription": f"sk-ant-oat01-{noise(95)}",
    "openai": f"sk-{noise(20)}T3BlbkFJ{noise(20)}",
    "openai project": f"sk-proj-{noise(120)}",
    "openrouter": f"sk-or-v1-{noise(64, HEX)}",
    "google": f"AIza{noise(35)}",
    "aws": f"AKIA{noise(16, string.ascii_uppercase)}",
    "github": f"ghp_{noise(36)}",
    "github fine-grained": f"github_pat_{noise(22)}_{noise(59)}",
    "gitlab": f"glpat-{noise(20)}",
    "slack": f"xoxb-{noise(12, string.digits)}-{noise(12, string.digits)}-{noise(24)}",
    "slack webhook": f"https://hooks.slack.com/services/T{noise(8)}/B{noise(8)}/{noise(24)}",
    "stripe": f"sk_live_{noise(24)}",
    "sendgrid": f"SG.{noise(22)}.{noise(43)}",
    "npm": f"npm_{noise(36)}",
    "pypi": f"pypi-AgEIcHlwaS5vcmc{noise(90)}",
    "hugging face": f"hf_{noise(34, string.ascii_letters)}",
    "telegram": f"{noise(10, string.digits)}:AA{noise(33)}",
    "azure": f"AccountKey={encoded(64)}",
    "web token": f"eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}",
}


@pytest.mark.parametrize("vendor", VENDOR_KEYS)
def test_vendors_key_is_found_wherever_it_stands(vendor):
    for place in ["@", "X=@\n", 'call("@")', "${X:-@}", "Use @.", r'"first\n@\n"', "é @\r\n", "https://me:@" + "\n"]:
        assert has_secret("package-lock.json", place.replace("@", VENDOR_KEYS[vendor])), place


@pytest.mark.parametrize("kind", ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "])
def test_private_key_is_found(kind):
    start = header(f"{kind}PRIVATE KEY")
    assert has_secret("id", f"{start}\n")
    assert has_secret("id", f"  {start}\r\n  {encoded(48)}\r\n")
    assert has_secret("account.json", f'"key": "{start}\\n{encoded(48)}\\n"')
    assert not has_secret("parser.py", f'START = "{start}"\n')
    assert not has_secret("README.md", f"{start}\n...\n")


SECRETS = {
    "assigned": f'password = "{noise(24)}"',
    "typed": f'API_KEY: str = "{noise(32, HEX)}"',
    "json": f'{{"clientSecret": "{noise(40)}"}}',
    "dotenv": f"A=1\r\nAWS_SECRET_ACCESS_KEY={encoded(30)}\r\nB=2\r\n",
    "yaml after a letter that grows in lower case": f"name: İİİİİİİİ\ntoken: {noise(20)}\n",
    "url": f"postgres://app:{noise(20)}@db.internal/app",
    "pgp": header("PGP PRIVATE KEY BLOCK") + f"\n\n{encoded(48)}",
}


@pytest.mark.parametrize("kind", SECRETS)
def test_secret_of_no_vendor_is_found(kind):
    assert has_secret("settings", SECRETS[kind])


HARMLESS = {
    "package-lock.json": f'"node_modules/js-tokens": {{\n"integrity": "sha512-{encoded(64)}"\n}}',
    "Cargo.lock": f'name = "secret"\nchecksum = "{noise(64, HEX)}"',
    "flake.lock": f'"csrf-token": "{noise(40, HEX)}"',
    "go.sum": f"example.test/token v1.0.0 h1:{encoded(32)}",
    "requirements.txt": f"secretstorage==3.3 --hash=sha256:{noise(64, HEX)}",
    "commit.py": f'REVISION = "{noise(40, HEX)}"',
    "id.py": 'token = "3f2b8c1e-7d4a-4e9b-a6c5-0b1d2e3f4a5b"',
    "names.py": 'token = "refresh_token_for_oauth2_clients"\npassword = read_password_from_the_keyring\n',
    "lookup.py": 'api_key = os.environ["ANTHROPIC_API_KEY"]',
    "ci.yml": "token: ${{ secrets.GITHUB_TOKEN }}\nurl: postgres://app:${DATABASE_PASSWORD}@db/app",
    "README.md": f"export KEY=sk-ant-api03-{'x' * 40}\nAKIA" + "IOSFODNN7EXAMPLE",
    "logo.css": f"url(data:image/png;base64,{encoded(300_000)})",
    "cert.pem": f"{header('CERTIFICATE')}\n{encoded(48)}\n{header('PUBLIC KEY')}\n{encoded(48)}\n",
    "empty": "",
}


@pytest.mark.parametrize("path", HARMLESS)
def test_harmless_text_passes(path):
    assert not has_secret(path, HARMLESS[path])


@pytest.mark.parametrize("prefix", ["", "sk-", "sk-ant-api03-", "sk-ant-oat01-", "github_pat_"])
def test_placeholder_passes(prefix):
    tail = noise(64, HEX)
    assert not has_secret(".env", f"API_KEY={prefix}fanlane-placeholder-{tail}\n")
    assert has_secret(".env", f"API_KEY={prefix}{tail}\n")


@pytest.mark.parametrize("unit", ["a", "Ab", "1", "sk-", "eyJ", "token=", "://a:", " ", f'"{header("PRIVATE KEY")}"'])
def test_key_is_found_after_a_megabyte_line_that_would_stall_a_quadratic_scan(unit):
    line = unit * ((1 << 20) // len(unit))
    assert not has_secret("bundle.js", line)
    assert has_secret("bundle.js", f"{line} {VENDOR_KEYS['github']}")


def test_ordinary_code_is_scanned_without_importing_the_detectors():
    code = """if True:
        import sys
        from fanlane.model.secrets import has_secret
        has_secret("a.py", "A_RATHER_LONG_CONSTANT_NAME = some_module.readHTTPResponseHeaders(a_rather_long_argument)")
        assert "detect_secrets" not in sys.modules
        has_secret("a.py", sys.argv[1])
        assert "detect_secrets" in sys.modules
    """
    subprocess.run([sys.executable, "-c", code, VENDOR_KEYS["github"]], check=True)
