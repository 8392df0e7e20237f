"""A visible browser that a person and a program share, and the protocol that drives it.

`protocol`, `control_file` and `exchange` are all that `browse-session` loads. They must not
import an event loop or the browser: that command's start-up time is its whole cost.
"""
