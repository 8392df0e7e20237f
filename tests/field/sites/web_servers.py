"""nginx, Apache and Caddy, each serving a folder with compression. With TLS they offer HTTP/2."""

import contextlib
import os
import shutil
import subprocess

from tests.field.installs import conda_bin
from tests.field.sites.listening import listening, reserved_port

# Each ends a connection after ten requests, where a stock server would after a thousand.
NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  include /etc/nginx/mime.types; access_log off; keepalive_requests 10; gzip on; gzip_types *;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server {{ listen 127.0.0.1:{port} {listen}; root {root}; {tls} }}
}}"""
APACHE = """ServerName 127.0.0.1
Listen 127.0.0.1:{port}
PidFile {folder}/httpd.pid
ErrorLog {folder}/errors.log
DefaultRuntimeDir {folder}
{modules}
TypesConfig /dev/null
AddType text/html .html
AddType text/css .css
AddType video/mp4 .mp4
DocumentRoot {root}
MaxKeepAliveRequests 10
AddOutputFilterByType BROTLI_COMPRESS text/html text/css
Protocols h2 http/1.1
{tls}
"""
MODULES = ("mpm_event", "authz_core", "mime", "dir", "filter", "brotli", "ssl", "http2")
CADDY = """{{
  admin off
  auto_https off
  skip_install_trust
  servers {{
    protocols h1 h2
  }}
}}
{scheme}://:{port} {{
  bind 127.0.0.1
  root * {root}
  encode zstd gzip
  file_server
  {tls}
}}"""


def certificate(folder):
    """A file with a key and its certificate for 127.0.0.1."""
    pem = folder / "server.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names]
    subprocess.run([*command, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    return pem


def _program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is not installed: run `make test-packages`"
    return found


def _nginx(folder, pem, **values):
    tls = f"ssl_certificate {pem}; ssl_certificate_key {pem};" if pem else ""
    settings = NGINX.format(listen="ssl http2" if pem else "", tls=tls, **values)
    (folder / "nginx.conf").write_text(settings)
    return [_program("nginx"), "-p", folder, "-e", "stderr", "-c", folder / "nginx.conf"]


def _apache(folder, pem, **values):
    modules = "\n".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in MODULES
    )
    tls = f"SSLEngine on\nSSLCertificateFile {pem}" if pem else ""
    settings = APACHE.format(folder=folder, modules=modules, tls=tls, **values)
    (folder / "httpd.conf").write_text(settings)
    return [_program("apache2"), "-d", folder, "-f", folder / "httpd.conf", "-DFOREGROUND"]


def _caddy(folder, pem, **values):
    scheme, tls = ("https", f"tls {pem} {pem}") if pem else ("http", "")
    (folder / "Caddyfile").write_text(CADDY.format(scheme=scheme, tls=tls, **values))
    return [conda_bin("sites") / "caddy", "run", "--config", folder / "Caddyfile"]


SERVERS = {"nginx": _nginx, "apache": _apache, "caddy": _caddy}


@contextlib.contextmanager
def serving_files(server, root, folder, pem=None):
    """The address, with no final slash, at which `server` has `root`. It works in `folder`."""
    with reserved_port() as port:
        command = SERVERS[server](folder, pem, root=root, port=port)
        with listening(command, port, folder, {"HOME": str(folder)}):
            yield f"{'https' if pem else 'http'}://127.0.0.1:{port}"
