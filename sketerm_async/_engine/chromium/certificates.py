"""Trusting a private authority, in one Chromium and nowhere else.

No flag does that: the one that names keys also waives the checks of name and date. On Linux
Chromium trusts what is in the NSS database of its home folder, so it is given a home of its own.
NSS is one of the libraries that Chromium itself needs.
"""

import ctypes
import os
import re
import sys
from pathlib import Path

from ..._wire.errors import InvalidArgsError, IOFailedError, UnavailableError

_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----(.+?)-----END CERTIFICATE-----", re.DOTALL)
_FOLDERS = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share"}


class _Item(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("data", ctypes.c_char_p), ("length", ctypes.c_uint))


def read_certificates(path: Path) -> list[bytes]:
    """Those of a PEM bundle, or the one of a DER file, each as DER."""
    import base64
    import ssl

    try:
        data = path.read_bytes()
        found = [base64.b64decode(text) for text in _PEM.findall(data)] or [data]
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=b"".join(found))
    except (ValueError, ssl.SSLError):
        raise InvalidArgsError(f"ca_file: {path} holds no certificate, as PEM or DER") from None
    except OSError as error:
        raise IOFailedError(f"ca_file: cannot read {path}: {error.strerror}") from None
    return found


def trusting_environment(ca_file: Path, home: Path) -> dict[str, str]:
    """The variables under which Chromium trusts `ca_file`. It still finds the user's fonts."""
    if sys.platform != "linux":
        raise UnavailableError(
            "ca_file= needs Linux: elsewhere Chromium trusts only the system's own store",
            retryable=False,
        )
    database = home / ".pki/nssdb"
    database.mkdir(parents=True)
    _store(read_certificates(ca_file), database)
    names = {f"XDG_{kind}_HOME": str(Path.home() / folder) for kind, folder in _FOLDERS.items()}
    names["XAUTHORITY"] = str(Path.home() / ".Xauthority")
    return {name: os.environ.get(name) or value for name, value in names.items()} | {
        "HOME": str(home)
    }


def _store(certificates: list[bytes], database: Path) -> None:
    try:
        nss = ctypes.CDLL("libnss3.so")
    except OSError:
        raise UnavailableError("ca_file= needs the library libnss3", retryable=False) from None
    for name in ("PK11_GetInternalKeySlot", "CERT_GetDefaultCertDB", "CERT_NewTempCertificate"):
        getattr(nss, name).restype = ctypes.c_void_p
    if nss.NSS_InitReadWrite(b"sql:" + os.fsencode(database)):
        raise IOFailedError(f"ca_file: cannot make a certificate database in {database}")
    slot = ctypes.c_void_p(nss.PK11_GetInternalKeySlot())
    try:
        nss.PK11_InitPin(slot, None, b"")
        store, trust = ctypes.c_void_p(nss.CERT_GetDefaultCertDB()), (ctypes.c_uint * 3)()
        # An authority, or else a server's own self-signed certificate.
        nss.CERT_DecodeTrustString(trust, b"CP,,")
        for number, der in enumerate(certificates):
            item = ctypes.byref(_Item(0, der, len(der)))
            held = ctypes.c_void_p(nss.CERT_NewTempCertificate(store, item, None, 0, 1))
            failed = (
                not held
                or nss.PK11_ImportCert(slot, held, ctypes.c_ulong(0), b"%d" % number, 0)
                or nss.CERT_ChangeCertTrust(store, held, trust)
            )
            nss.CERT_DestroyCertificate(held)
            if failed:
                raise InvalidArgsError(f"ca_file: certificate {number + 1} cannot be used")
    finally:
        nss.PK11_FreeSlot(slot)
        nss.NSS_Shutdown()
