"""Markdown tables.

A table is a function that yields its rows as {heading: cell}. Its docstring is its title, then a
note on how to read it.
"""

import inspect
import math

from tests.benchmarks.peers.timing import fastest
from tests.benchmarks.store import NoData


def print_table(table):
    title, _, note = inspect.getdoc(table).partition("\n\n")
    print(f"\n### {title.removesuffix('.')}\n")
    if note:
        print(" ".join(note.splitlines()), end="\n\n")
    try:
        for number, row in enumerate(table()):
            if not number:
                _print_row(row)
                _print_row(["---", *["---:"] * (len(row) - 1)])
            _print_row(map(_text, row.values()))
    except NoData as missing:
        print(f"\nSkipped: there is no {missing}.")


def times(figure, base):
    """A ratio, as a cell."""
    return math.nan if math.isnan(figure / base) else f"{_text(figure / base)}×"


def beside(ours, peers, unit):
    """The cells that set our figure beside {peer: figure}. None is a job that a peer cannot do."""
    able = [figure for figure in peers.values() if figure is not None]
    return {
        f"ewa, {unit}": ours,
        **{f"{peer}, {unit}": figure for peer, figure in peers.items()},
        "Lead": times(fastest(able), ours) if able else None,
    }


def _print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def _text(cell):
    if cell is None:
        return "–"
    if isinstance(cell, str):
        return cell
    if math.isnan(cell):
        return "skipped"
    if isinstance(cell, int) or cell >= 99.95:
        return f"{cell:,.0f}"
    return f"{cell:.{1 if cell >= 9.995 else 2 if cell >= 0.1 else 3}f}"
