"""A Sphinx extension that keeps a number and its unit on one line of prose."""

import re
from typing import Any

from docutils import nodes

# A glued number is a node of its own, so the text after it starts with the space.
_GAP = re.compile(r"(?:^|(?<=\d)) (?=%|(?:k?Hz|dB|m?s|[MG]B)\b)")
_VERBATIM = (nodes.literal, nodes.FixedTextElement, nodes.math, nodes.raw)


def setup(app: Any) -> dict[str, bool]:
    app.connect("doctree-resolved", _bind_units)
    return {"parallel_read_safe": True}


def _bind_units(app: Any, page: nodes.document, name: str) -> None:
    for text in list(page.findall(nodes.Text)):
        if _GAP.search(text) and not isinstance(text.parent, _VERBATIM):
            text.parent.replace(text, nodes.Text(_GAP.sub("\N{NO-BREAK SPACE}", text)))
