"""What is said on a system that cannot run a browser of ours."""

NO_WINDOWS = (
    "Windows is not supported. Run `wsl --install`, and then install sketerm-async in that Linux."
)
