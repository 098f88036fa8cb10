"""The page's frame and looks."""

from pathlib import Path
from typing import Any

import gradio as gr

from ...scoring import heatmap
from ...scoring.scorer import Scorer
from .. import MAX_UPLOAD_BYTES
from . import files, matching, sentences


def page_options() -> dict[str, Any]:
    """For `launch` or `mount_gradio_app`. System fonts, so that the page fetches nothing from elsewhere."""
    theme = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    return {
        # The theme's own shades of these fall short of a contrast of 4.5.
        "theme": theme.set(
            body_text_color_subdued="*neutral_600",
            body_text_color_subdued_dark="*neutral_300",
            block_label_text_color="*neutral_600",
            block_title_text_color="*neutral_600",
            button_primary_background_fill="*primary_600",
            button_primary_background_fill_hover="*primary_700",
            color_accent="*primary_600",
            link_text_color_dark="*primary_300",
            link_text_color_hover_dark="*primary_200",
            link_text_color_visited="*primary_600",
            link_text_color_visited_dark="*primary_300",
        ),
        "css": Path(__file__).with_name("style.css").read_text(encoding="utf-8") + heatmap.STYLE,
        "footer_links": [],
        "ssr_mode": False,
        "run_history": False,
        "max_file_size": MAX_UPLOAD_BYTES,
    }


def build_demo(scorer: Scorer) -> gr.Blocks:
    with gr.Blocks(title="stscnngru", analytics_enabled=False, delete_cache=(600, 3600)) as demo:
        gr.Markdown("# How alike are these sentences?\nFrom 0 (unrelated) to 5 (same meaning).")
        with gr.Tab("Sentences"):
            sentences.build(scorer, demo)
        with gr.Tab("File"):
            files.scoring_tab(scorer)
        with gr.Tab("Duplicates"):
            matching.duplicates_tab(scorer)
        with gr.Tab("Join"):
            matching.join_tab(scorer)
        with gr.Tab("Translations"):
            files.checking_tab(scorer)
        with gr.Tab("Align"):
            matching.align_tab(scorer)
    return demo
