"""A throw-away certificate authority, and a server certificate from it."""

import datetime
import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass(frozen=True)
class Certificates:
    ca: Path
    """The authority's certificate, for `ca_file`."""
    context: ssl.SSLContext
    """For a server that answers as any of the hosts."""


def make_certificates(folder, hosts):
    folder.mkdir(parents=True, exist_ok=True)
    ca_key, server_key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    issuer = x509.Name.from_rfc4514_string(f"CN=test authority {x509.random_serial_number():x}")
    now = datetime.datetime.now(datetime.UTC)

    def signed(subject, key, *extensions):
        builder = x509.CertificateBuilder(
            issuer_name=issuer,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - datetime.timedelta(days=1),
            not_valid_after=now + datetime.timedelta(days=2),
        )
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
            *extensions,
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, False, False, False)
    ca, server = folder / "ca.pem", folder / "server.pem"
    ca.write_bytes(signed(issuer, ca_key, x509.BasicConstraints(True, None), signs_certificates))
    names = x509.SubjectAlternativeName([_name(host) for host in hosts])
    server.write_bytes(
        signed(x509.Name.from_rfc4514_string("CN=test server"), server_key, names)
        + server_key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server)
    return Certificates(ca, context)


def _name(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
