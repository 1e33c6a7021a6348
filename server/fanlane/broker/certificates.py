"""The authority that a run's lanes trust, and the roots that the broker trusts."""

import datetime
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.model.errors import UsageError


@dataclass(frozen=True)
class CertificateAuthority:
    """Both in PEM. The key exists only in memory."""

    certificate: bytes
    key: bytes = field(repr=False)


def make_authority() -> CertificateAuthority:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=fanlane broker")
    now = datetime.datetime.now(datetime.UTC)
    # Wide on both sides, for a clock that jumps or a VM whose clock is wrong.
    margin = datetime.timedelta(days=365)
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - margin, now + margin)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return CertificateAuthority(
        certificate.public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )


def read_roots(ca_file: Path) -> bytes:
    """Only the file's certificates, in PEM: it may hold a private key too."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        certificates = x509.load_pem_x509_certificates(ca_file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {ca_file}: {error.strerror}. Correct `ca_file` in [network].") from None
    except ValueError:
        raise UsageError(f"{ca_file} holds no PEM certificate. Correct `ca_file` in [network].") from None
    return b"".join(certificate.public_bytes(Encoding.PEM) for certificate in certificates)


def system_roots() -> bytes:
    """Mozilla's roots, and the system's, where a company's own usually is."""
    import certifi

    files = (certifi.where(), ssl.get_default_verify_paths().cafile, "/etc/ssl/certs/ca-certificates.crt")
    return b"\n".join(Path(file).read_bytes() for file in dict.fromkeys(files) if file and Path(file).is_file())


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """For a request of fanlane's own. It trusts what the broker does."""
    roots = system_roots() + b"\n" + (read_roots(ca_file) if ca_file else b"")
    context = ssl.create_default_context(cadata=roots.decode("ascii", "ignore"))
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Many a company's authority would fail it.
    return context
