"""How the client starts the engine: as a file, without the cost of the command line's imports."""

import gc
import sys
from pathlib import Path

if __name__ == "__main__":
    # Until the imports are done.
    gc.disable()
    home = str(Path(__file__).parents[2])
    if home not in sys.path:
        sys.path.insert(0, home)

    from sketerm_async._engine.postponed import postponed

    with postponed("bz2", "lzma", "zlib"):
        from sketerm_async._engine.main import main

    sys.exit(main(sys.argv[1:]))
