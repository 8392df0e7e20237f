"""The extension that hears a tab, and the flags that let it."""

from pathlib import Path

AUDIO_EXTENSION = Path(__file__).resolve().with_name("unpacked")


def audio_extension_id() -> str:
    """Chromium names an unpacked extension after its path."""
    import hashlib

    digits = hashlib.sha256(bytes(AUDIO_EXTENSION)).hexdigest()[:32]
    return "".join(chr(ord("a") + int(digit, 16)) for digit in digits)


def with_audio(flags: list[str]) -> list[str]:
    """`flags`, changed so that DevTools may load the extension."""
    return [
        *(flag for flag in flags if flag != "--disable-extensions"),
        "--enable-unsafe-extension-debugging",
        # This keeps other extensions off. Google's own Chrome ignores it, and needs no exception.
        f"--disable-extensions-except={AUDIO_EXTENSION}",
        # Otherwise it may hear a tab only after a person has clicked its icon.
        f"--allowlisted-extension-id={audio_extension_id()}",
    ]
