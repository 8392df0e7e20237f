"""Media types by a file's suffix. As in Chromium, the common ones are the same on every machine.

`mimetypes` has the others. It takes them from `/etc` or the Windows registry, which can call a
script plain text.
"""

import os

UNKNOWN = "application/octet-stream"

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
# A type's first suffix is its usual one. Of two types with one suffix, the first is its usual one.
_SUFFIXES = {
    "text/html": "html htm shtml",
    "text/css": "css",
    "text/javascript": "js mjs cjs",
    "text/plain": "txt text log",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "text/markdown": "md markdown",
    "text/calendar": "ics",
    "text/vcard": "vcf",
    "text/vtt": "vtt",
    "text/x-python": "py",
    "message/rfc822": "eml",
    "application/json": "json map har",
    "application/ld+json": "jsonld",
    "application/geo+json": "geojson",
    "application/manifest+json": "webmanifest",
    "application/x-ndjson": "ndjson jsonl",
    "application/xml": "xml xsd",
    "application/xhtml+xml": "xhtml xht",
    "application/xslt+xml": "xsl xslt",
    "application/atom+xml": "atom",
    "application/rss+xml": "rss",
    "application/rdf+xml": "rdf",
    "application/gpx+xml": "gpx",
    "application/vnd.google-earth.kml+xml": "kml",
    "application/dash+xml": "mpd",
    "application/vnd.apple.mpegurl": "m3u8",
    "application/x-subrip": "srt",
    "application/yaml": "yaml yml",
    "application/toml": "toml",
    "application/sql": "sql",
    "application/x-sh": "sh",
    "application/wasm": "wasm",
    "application/pdf": "pdf",
    "application/postscript": "ps eps",
    "application/rtf": "rtf",
    "application/epub+zip": "epub",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.ms-excel.sheet.macroenabled.12": "xlsm",
    "application/vnd.ms-powerpoint": "ppt pps",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}.presentationml.presentation": "pptx",
    f"{_OPEN_DOCUMENT}.text": "odt",
    f"{_OPEN_DOCUMENT}.spreadsheet": "ods",
    f"{_OPEN_DOCUMENT}.presentation": "odp",
    f"{_OPEN_DOCUMENT}.graphics": "odg",
    "application/zip": "zip",
    "application/gzip": "gz tgz",
    "application/zstd": "zst",
    "application/x-bzip2": "bz2",
    "application/x-xz": "xz",
    "application/x-tar": "tar",
    "application/x-7z-compressed": "7z",
    "application/vnd.rar": "rar",
    "application/java-archive": "jar",
    "application/vnd.android.package-archive": "apk",
    "image/png": "png",
    "image/apng": "apng",
    "image/jpeg": "jpg jpeg jpe jfif",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/jxl": "jxl",
    "image/heic": "heic",
    "image/heif": "heif",
    "image/bmp": "bmp",
    "image/tiff": "tiff tif",
    "image/svg+xml": "svg",
    "image/vnd.microsoft.icon": "ico",
    "font/woff": "woff",
    "font/woff2": "woff2",
    "font/ttf": "ttf",
    "font/otf": "otf",
    "audio/mpeg": "mp3",
    "audio/mp4": "m4a",
    "audio/aac": "aac",
    "audio/flac": "flac",
    "audio/ogg": "ogg oga opus",
    "audio/wav": "wav",
    "audio/webm": "weba",
    "audio/midi": "mid midi",
    "video/mp4": "mp4 m4v",
    "video/webm": "webm",
    "video/ogg": "ogv",
    "video/mpeg": "mpeg mpg",
    "video/mp2t": "ts",
    "video/quicktime": "mov",
    "video/x-matroska": "mkv",
    "video/x-msvideo": "avi",
    "model/gltf+json": "gltf",
    "model/gltf-binary": "glb",
    "application/javascript": "js",
    "application/x-gzip": "gz",
    "application/x-zip-compressed": "zip",
    "audio/x-wav": "wav",
    "image/x-icon": "ico",
    "text/xml": "xml",
}
_TYPES = {
    f".{suffix}": kind
    for kind, suffixes in reversed(_SUFFIXES.items())
    for suffix in suffixes.split()
}


def type_of_file(name: str | os.PathLike[str], unknown: str = UNKNOWN) -> str:
    import mimetypes

    suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122
    return _TYPES.get(suffix) or mimetypes.guess_type(f"a{suffix}")[0] or unknown


def suffix_of_type(content_type: str) -> str:
    """With its dot. Empty for a type that is not known."""
    import mimetypes

    kind = content_type.partition(";")[0].strip().lower()
    if suffixes := _SUFFIXES.get(kind):
        return f".{suffixes.split()[0]}"
    return "" if kind == UNKNOWN else mimetypes.guess_extension(kind) or ""
