import sys

if sys.platform == "win32":
    from .windows import channels as channels
    from .windows import console as console
    from .windows import filesystem as filesystem
    from .windows import pipes as pipes
    from .windows import processes as processes
    from .windows import sockets as sockets
else:
    from .posix import channels as channels
    from .posix import console as console
    from .posix import filesystem as filesystem
    from .posix import pipes as pipes
    from .posix import processes as processes
    from .posix import sockets as sockets
