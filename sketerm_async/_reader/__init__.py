"""Turns a rendered page into Markdown and text.

`workers` is the engine's side. Every other module runs in a worker process, so that neither the
time nor the memory of lxml and trafilatura is the engine's.
"""
