"""The certificate for HTTPS: the site's own, or one that dialin makes.

Tablets install only authorities, so dialin makes one, signs a single certificate, and throws the authority's key away.
A tablet that installs it therefore trusts nothing but this computer's names, even if the computer is stolen.
"""

import ipaddress
import secrets
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dialin.controller.access.reach import Network, is_address
from dialin.controller.errors import SetupError
from dialin.controller.storage.folder import drafted

FILE_NAME = "https.pem"  # the certificate, its authority and its key, in one file so that they always match
LIFETIME = timedelta(days=820)  # Apple's devices refuse more than 825
RENEWAL = timedelta(days=60)


def prepare(reach: Network, data: Path) -> tuple[ssl.SSLContext, bytes | None]:
    """What serves HTTPS, and the authority for tablets to install if the certificate is a generated one."""
    path, authority = reach.certificate or data / FILE_NAME, None

    def no_password() -> str:
        raise ValueError("its key needs a password, and nobody is there to type one")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        if reach.certificate is None:
            if not path.exists() or _is_outworn(path, reach.names[0]):
                with drafted(path) as draft:
                    draft.write_bytes(_generate(reach.names))
            authority = x509.load_pem_x509_certificates(path.read_bytes())[1].public_bytes(serialization.Encoding.PEM)
        context.load_cert_chain(path, reach.key, no_password)
    except (OSError, ValueError, IndexError) as error:
        cure = "Give a PEM certificate and its key." if reach.certificate else "Delete it, and dialin makes another."
        raise SetupError(f"Cannot serve HTTPS with {path}: {error}. {cure}") from error
    return context, authority


def _is_outworn(path: Path, name: str) -> bool:
    """Not for having begun in the future: that is a clock that was reset, and every tablet trusts this certificate."""
    certificate = x509.load_pem_x509_certificates(path.read_bytes())[0]
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return _general(name) not in names or certificate.not_valid_after_utc - RENEWAL < datetime.now(UTC)


def _general(name: str) -> x509.GeneralName:
    return x509.IPAddress(ipaddress.IPv4Address(name)) if is_address(name) else x509.DNSName(name)


def _generate(names: Sequence[str]) -> bytes:
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer = x509.Name.from_rfc4514_string(f"CN=dialin authority {secrets.token_hex(3)}")
    start = datetime.now(UTC) - timedelta(days=2)  # a tablet's clock may be behind

    def sign(
        subject: x509.Name, own: ec.EllipticCurvePrivateKey, *extensions: tuple[x509.ExtensionType, bool]
    ) -> bytes:
        is_authority = own is authority_key
        builder = x509.CertificateBuilder(
            issuer, subject, own.public_key(), x509.random_serial_number(), start, start + LIFETIME
        )
        for extension, critical in (
            (x509.BasicConstraints(is_authority, 0 if is_authority else None), True),
            (x509.KeyUsage(not is_authority, False, False, False, False, is_authority, False, False, False), True),
            (x509.SubjectKeyIdentifier.from_public_key(own.public_key()), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), False),
            *extensions,
        ):
            builder = builder.add_extension(extension, critical)
        return builder.sign(authority_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    certificate = sign(
        x509.Name.from_rfc4514_string("CN=dialin"),
        key,
        (x509.SubjectAlternativeName(map(_general, dict.fromkeys(names))), False),
        (x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), False),
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate + sign(issuer, authority_key) + private
