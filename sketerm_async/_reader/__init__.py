"""Turns a page into Markdown, text and metadata, with no browser and no network.

`tree` holds the page, `layout` cuts it into blocks, `content` chooses among them, `writing` writes
them and `facts` finds the metadata. `reading` runs them in turn. The engine does that in a
`worker` process, so `jobs` and `article`, which it and the client import, import none of them.
"""
