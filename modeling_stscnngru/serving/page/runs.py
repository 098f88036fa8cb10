"""A result stays on the page only while the controls that it was made from stay as they were.

No run is cancelled. While Gradio cancels one, it still shows a result that arrives, and ignores a new click.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import gradio as gr

from .uploads import Values

Stamp = list[str]
IN_TURN: dict[str, Any] = {"trigger_mode": "always_last", "api_visibility": "private"}
"""For a listener whose last event must be answered, though an earlier one is still under way."""


def stamp(inputs: Sequence[Any], values: Values) -> Stamp:
    return [str(values[each]) for each in inputs]


def clear_when_stale(
    shown: Sequence[Any], inputs: Sequence[Any], after: Iterable[Any], run: gr.State, stamp_of: Callable[[Any], Stamp]
) -> None:
    """Empty what is `shown` when an input changes, or has changed while one of the listeners in `after` ran."""

    def blanks() -> list[Any]:
        return [gr.update(value=None, visible=False) if isinstance(each, gr.File) else "" for each in shown]

    def clear(values: Values) -> Any:
        is_stale = values[run] is not None and stamp_of(values[run]) != stamp(inputs, values)
        return blanks() if is_stale else gr.skip()

    in_browser = f"() => {json.dumps(blanks())}"  # so at once, and never after a later run's result has come
    gr.on([each.change for each in inputs], None, None, list(shown), js=in_browser, api_visibility="private")
    for listener in after:
        listener.success(clear, {*inputs, run}, list(shown), show_progress="hidden", **IN_TURN)
