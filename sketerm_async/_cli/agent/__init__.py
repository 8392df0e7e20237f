"""`sketerm-async agent`: the agent tools as subcommands, on a session in the background.

`forwarding` is all that a call to a running session loads, so it must import no event loop, no
browser and no click. The session parses the command line itself.
"""
