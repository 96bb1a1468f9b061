"""A Gradio demonstration of the model in the folder beside this file."""

from pathlib import Path

import gradio as gr
from model.handler import EndpointHandler

handler = EndpointHandler(str(Path(__file__).parent / "model"))


def classify(text: str) -> dict[str, float]:
    try:
        return {entry["label"]: entry["score"] for entry in handler({"inputs": text})[0]}
    except ValueError as error:
        raise gr.Error(str(error)) from error


demo = gr.Interface(
    classify,
    gr.Textbox(label="Text", lines=3),
    gr.Label(label="Scores"),
    title="Offensive-language detection",
    description="Type an English comment. Nothing that you type is stored.",
    flagging_mode="never",
    analytics_enabled=False,
)

if __name__ == "__main__":
    demo.launch()
