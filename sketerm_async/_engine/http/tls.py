"""Whom our own connections trust, and their failures in Chromium's words."""

import functools
import ssl
import sys

# By OpenSSL's number for why a certificate failed.
_BY_VERIFY_CODE = {
    **dict.fromkeys((9, 10), "net::ERR_CERT_DATE_INVALID"),
    **dict.fromkeys((62, 64), "net::ERR_CERT_COMMON_NAME_INVALID"),
}


@functools.cache
def tls_context(authorities: bytes = b"", *, ignores_errors: bool = False) -> ssl.SSLContext:
    """It trusts what the system does, and `authorities`, which are DER certificates."""
    paths = ssl.get_default_verify_paths()
    if sys.platform == "linux" and (paths.cafile or paths.capath):
        # truststore would read these again for each connection.
        context = ssl.create_default_context()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Python 3.13 is stricter here than browsers are.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    if authorities:
        context.load_verify_locations(cadata=authorities)
    if ignores_errors:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def handshake_error(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        code = getattr(error, "verify_code", 0)
        return _BY_VERIFY_CODE.get(code, "net::ERR_CERT_AUTHORITY_INVALID")
    if isinstance(error, ssl.SSLError):
        return "net::ERR_SSL_PROTOCOL_ERROR"
    return "net::ERR_CONNECTION_RESET" if error.errno else "net::ERR_CONNECTION_CLOSED"
