"""One HTML page that needs no other file. All text is escaped here, and nowhere else."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape

_NUMBER = ' class="number"'
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 60rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem }
h3 { font-size: 1rem; margin-bottom: 0 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1.5rem }
dt { grid-column: 1; font-weight: 600 }
dd { grid-column: 2; margin: 0 }
dd:first-of-type { font-weight: 600 }
summary { cursor: pointer; margin: .6rem 0 }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
img { width: 100% }
div { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; white-space: nowrap }
th { white-space: normal; overflow-wrap: normal; vertical-align: bottom }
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

    def facts(self, facts: Mapping[str, Sequence[str]]) -> None:
        """Put each name beside its lines. A name without lines is left out."""
        parts = (
            f"<dt>{escape(name)}</dt>" + "".join(f"<dd>{escape(line)}</dd>" for line in lines)
            for name, lines in facts.items()
            if lines
        )
        self._parts.append(f"<dl>{''.join(parts)}</dl>")

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """Hide what is added meanwhile, until the reader clicks on the title."""
        self._parts.append(f"<details><summary>{escape(title)}</summary>")
        yield
        self._parts.append("</details>")

    def table(
        self, rows: Iterable[Sequence[object]], header: Sequence[object] = (), decimals: int = 5
    ) -> None:
        rows = list(rows)
        numeric = {k for row in rows for k, cell in enumerate(row) if isinstance(cell, float)}
        head = "".join(
            f"<th{_NUMBER if k in numeric else ''}>{escape(str(cell))}</th>"
            for k, cell in enumerate(header)
        )
        body = "".join(f"<tr>{''.join(_cell(each, decimals) for each in row)}</tr>" for row in rows)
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


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"<td{_NUMBER}>{value:.{decimals}f}</td>"
    return f"<td>{escape(str(value))}</td>"
