import os
import sys

import anyio


async def replay(source, *arguments, **variables):
    """Run a recorded program, and give what it wrote on stderr: nothing, if it passed."""
    command = [sys.executable, "-", *arguments]
    done = await anyio.run_process(
        command, input=source.encode(), env=os.environ | variables, check=False
    )
    return done.stderr.decode() if done.returncode else ""
