"""A Gradio page for the model in the folder beside this file. Every verdict is that of `Detector`."""

import os
from html import escape
from pathlib import Path

# Before the libraries are imported, since they read these only once.
os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}

import gradio as gr

from hf_offensive import Detector, Prediction

MODEL = Path(__file__).parent / "model"
LONGEST_TEXT = 20_000
EXAMPLES = {
    "en": ["Thanks, that fixed it!", "You are a complete idiot.", "I am a proud gay man.", "What a damn mess."],
    "es": ["Muchas gracias por la ayuda, ya funciona.", "Eres un idiota y nadie te soporta."],
    "de": ["Vielen Dank, jetzt funktioniert es.", "Halt die Klappe, du Vollidiot."],
}
DECISIONS = {
    "allow": ("Allow", "#2e7d32", "Nothing was flagged."),
    "review": ("Review", "#d9822b", "A person should look at it."),
    "block": ("Block", "#c62828", "The model is sure enough to refuse it."),
}
UNJUDGED = {"empty": "There is no text to judge.", "unsupported_language": "The model does not read this language."}
STYLE = """
#scores table { width: 100%; }
#scores :is(td, th) { padding: .3rem; }
#scores td:first-child { overflow-wrap: anywhere; }
"""

# "cpu:0" is torch, for a model that has no ONNX graph.
detector = Detector.load(MODEL, device="cpu" if (MODEL / "model.onnx").exists() else "cpu:0")


def headline(prediction: Prediction) -> str:
    title, colour, meaning = DECISIONS.get(str(prediction.decision), (str(prediction.label or ""), "grey", ""))
    reasons = f"Reasons: {', '.join(prediction.reasons)}." if prediction.reasons else ""
    language = f"Language: {prediction.language}." if prediction.language else ""
    details = f"{UNJUDGED.get(prediction.status, f'{meaning} {reasons}')} {language}"
    return (
        f'<div role="status" style="border-left: .4rem solid {colour}; padding-left: .8rem">'
        f"<h2>{escape(title)}</h2><p>{escape(details)}</p></div>"
    )


def score_table(prediction: Prediction) -> str:
    if prediction.status != "ok":
        return ""
    rule = detector.rule(prediction.language)
    rows = []
    for name, score in sorted(prediction.scores.items(), key=lambda entry: -entry[1]):
        label = f"<b>{escape(name)}</b> (flagged)" if name in prediction.flagged else escape(name)
        meaning = escape(detector.description.labels[name].meaning or "")
        limits = (
            f"{table[name]:.0%}" if name in table else "never" for table in (rule.thresholds, rule.block_thresholds)
        )
        rows.append(f"<tr><td>{label}<br><small>{meaning}</small><td>{score:.0%}<td>{'<td>'.join(limits)}")
    return f"<table><tr><th>Label<th>Score<th>Review from<th>Block from{''.join(rows)}</table>"


def marked_words(text: str, prediction: Prediction) -> list[tuple[str, str | None]]:
    parts: list[tuple[str, str | None]] = []
    shown = 0
    for span in sorted(prediction.spans, key=lambda span: span.start):
        parts += [(text[shown : span.start], None), (span.text, "cause")]
        shown = span.end
    return [*parts, (text[shown:], None)]


def judge(text: str | None) -> tuple[str, list[tuple[str, str | None]], str]:
    text = text or ""
    if len(text) > LONGEST_TEXT:
        return f'<p role="status">Not judged: this page takes up to {LONGEST_TEXT:,} characters.</p>', [], ""
    prediction = detector.predict(text, explain=True)
    return headline(prediction), marked_words(text, prediction), score_table(prediction)


with gr.Blocks(title="Offensive-language detection", analytics_enabled=False) as demo:
    languages = f" It reads: {', '.join(detector.languages)}." if detector.languages else ""
    gr.Markdown(
        f"# Offensive-language detection\nType a comment, and see what the model decides and why.{languages} "
        "This app stores no text, on its server or in your browser."
    )
    comment = gr.Textbox(label="Text", lines=3)
    button = gr.Button("Check", variant="primary")
    marked = gr.HighlightedText(
        label="The words that decided",
        show_inline_category=False,
        color_map={"cause": "red"},
        elem_id="marked",
        render=False,
    )
    results = [gr.HTML(render=False), marked, gr.HTML(elem_id="scores", render=False)]
    if examples := [text for code in detector.languages or ["en"] for text in EXAMPLES.get(code, ())]:
        gr.Examples(examples, comment, results, judge, run_on_click=True, cache_examples=False)
    for result in results:
        result.render()
    gr.on([button.click, comment.submit], judge, comment, results)

if __name__ == "__main__":
    demo.launch(run_history=False, footer_links=[], ssr_mode=False, css=STYLE)
