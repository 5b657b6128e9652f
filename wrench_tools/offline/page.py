"""One HTML page that needs no other file. All text is escaped here, and nowhere else."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 60rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
img { width: 100% }
div { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; white-space: nowrap }
td, th { padding: .15rem .7rem; text-align: left; border-bottom: 1px solid #eee }
.number { text-align: right; font-variant-numeric: tabular-nums }
pre { background: #f5f5f5; padding: .8rem; overflow-x: auto }
"""


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), list[str]()

    def add(self, tag: str, text: str) -> None:
        if text:
            self._parts.append(f"<{tag}>{escape(text)}</{tag}>")

    def bullets(self, lines: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>")

    def table(self, rows: Iterable[Sequence[object]], header: Sequence[object] = ()) -> None:
        head = "".join(f"<th>{escape(str(cell))}</th>" for cell in header)
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
        self._parts.append(f"<div><table><tr>{head}</tr>{body}</table></div>")

    def image(self, png: bytes, words: str) -> None:
        source = f"data:image/png;base64,{b64encode(png).decode()}"
        self._parts.append(f'<img alt="{escape(words)}" src="{source}">')

    def __str__(self) -> str:
        return (
            '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{_STYLE}</style>\n<h1>{self._title}</h1>\n"
            + "\n".join(self._parts)
            + "\n</html>\n"
        )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f'<td class="number">{value:.5f}</td>'
    return f"<td>{escape(str(value))}</td>"
