"""Serving other people's files on loopback, with nothing allowed outside."""

import mimetypes
from pathlib import Path
from urllib.parse import unquote

from tests.loopback import Response

INSIDE_ONLY = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
}


def serve_folder(site, folder, prefix="/"):
    """Answer requests below `prefix` that no route of `site` takes with the files of `folder`."""
    root, otherwise = Path(folder).resolve(), site.fallback

    def answer(request):
        path = (root / unquote(request.path).removeprefix(prefix)).resolve()
        path = path / "index.html" if path.is_dir() else path
        if not (request.path.startswith(prefix) and path.is_relative_to(root) and path.is_file()):
            return otherwise(request) if callable(otherwise) else otherwise
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        return Response(path.read_bytes(), content_type=kind, headers=INSIDE_ONLY)

    site.fallback = answer
    return site.url(prefix)
