"""Draws the ratios in tornado-bench's JSON reports as an SVG bar chart.

Each device and back end is a series. Rows that had no peer are left out, and of
two rows with one name in a series, the later counts.
"""

import argparse
import json
import math
import sys
from html import escape
from pathlib import Path

# Ratios by row, for each series.
Ratios = dict[str, dict[str, float]]

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
MARGIN, LABEL_WIDTH, PLOT_WIDTH, VALUE_WIDTH = 12, 140, 520, 48
BAR, GAP, LINE = 13, 8, 18
LEFT = MARGIN + LABEL_WIDTH
# Longer bars are cut short, so that one of them cannot flatten the rest.
LARGEST_RATIO = 3.0
TICK = 0.5


def read_ratios(path: Path, into: Ratios) -> None:
    for row in json.loads(path.read_text()):
        if row["ratio"] is not None:
            series = f"{row['device']} ({row['backend']})"
            into.setdefault(series, {})[str(row["name"])] = float(row["ratio"])


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float, series: int) -> str:
    size = f'width="{width:.1f}" height="{BAR - 1}"'
    return f'<rect x="{x:g}" y="{y:g}" {size} fill="{COLOURS[series % len(COLOURS)]}"/>'


def axis(ticks: int, top: float, bottom: float) -> list[str]:
    shapes = []
    for tick in range(ticks + 1):
        x = LEFT + PLOT_WIDTH * tick / ticks
        colour = "#222" if tick * TICK == 1 else "#ddd"
        shapes.append(f'<path d="M{x:g} {top:g}V{bottom:g}" stroke="{colour}"/>')
        shapes.append(text(x, bottom + LINE, f"{tick * TICK:g}", "middle"))
    caption = "The peer's time over ours: higher is better"
    shapes.append(text(LEFT + PLOT_WIDTH / 2, bottom + 2 * LINE, caption, "middle"))
    return shapes


def draw(ratios: Ratios) -> str:
    largest = max(1, *(max(rows.values()) for rows in ratios.values()))
    ticks = math.ceil(min(largest, LARGEST_RATIO) / TICK)
    shapes = []
    y = MARGIN
    for series, title in enumerate(ratios):
        shapes += [bar(LEFT, y, BAR, series), text(LEFT + LINE, y + BAR - 2, title)]
        y += LINE
    top = y
    y += GAP
    for name in dict.fromkeys(name for rows in ratios.values() for name in rows):
        shapes.append(text(LEFT - GAP, y + BAR * len(ratios) / 2 + 4, name, "end"))
        for series, rows in enumerate(ratios.values()):
            if name in rows:
                length = PLOT_WIDTH * min(1, rows[name] / (ticks * TICK))
                shapes.append(bar(LEFT, y, length, series))
                shapes.append(text(LEFT + length + 4, y + BAR - 2, f"{rows[name]:.2f}"))
            y += BAR
        y += GAP
    size = f'width="{LEFT + PLOT_WIDTH + VALUE_WIDTH}" height="{y + 2 * LINE + MARGIN}"'
    font = 'font-family="sans-serif" font-size="12"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>',
            f'<rect {size} fill="white"/>',
            *axis(ticks, top, y),
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("-o", "--output", type=Path, help="default: standard output")
    arguments = parser.parse_args()

    ratios: Ratios = {}
    for path in arguments.reports:
        try:
            read_ratios(path, ratios)
        except OSError as error:
            parser.error(str(error))
        except (ValueError, KeyError, TypeError):
            parser.error(f"{path} is not the output of 'tornado-bench --format=json'")
    if not ratios:
        parser.error("no row has a peer, so there is nothing to draw")
    if arguments.output:
        arguments.output.write_text(draw(ratios))
    else:
        sys.stdout.write(draw(ratios))


if __name__ == "__main__":
    main()
