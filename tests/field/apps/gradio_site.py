"""A Gradio app that takes a file and gives one back. Prints its address."""

import socket
from pathlib import Path

import gradio
import uvicorn
from fastapi import FastAPI


def convert(file, case):
    text = getattr(Path(file).read_text(), case.lower())()
    Path("converted.txt").write_text(text)
    return f"Converted {len(text.split())} words", "converted.txt"


if __name__ == "__main__":
    demo = gradio.Interface(
        convert,
        [gradio.File(label="Document"), gradio.Dropdown(["Lower", "Upper"], label="Case")],
        [gradio.Textbox(label="Summary"), gradio.File(label="Result")],
        flagging_mode="never",
        analytics_enabled=False,
    )
    app = gradio.mount_gradio_app(FastAPI(), demo, path="", ssr_mode=False)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
