"""Draws how many times as long the best peer takes, with gnuplot."""

import json
import subprocess
import sys
from enum import Enum
from pathlib import Path

ROW_PIXELS = 19
PANEL_PIXELS = 480

START = """
set terminal svg size {width},{height} font "sans-serif,12" background "white" noenhanced
set multiplot layout 1,{panels} title "How many times as long the best peer takes"
set logscale x 2
set yrange [{last}:-0.7]
set grid xtics
set border 1
set tics nomirror scale 0
unset key
"""

PANEL = """
$rows << END
{rows}END
set title "{title}"
set xrange [0.5:{widest}]
set xtics {tic_factor}
plot $rows using 2:0:(1):2:($0-0.35):($0+0.35):($2<1 ? 0xc0504d : 0x2b6cb0):ytic(1) \\
       with boxxyerror fill solid noborder linecolor rgb variable, \\
     $rows using ($2<1 ? 1 : $2):0:(sprintf($2<10 ? "%.2f" : "%.0f", $2)) \\
       with labels left offset 0.5,0
"""


class Panel(Enum):
    HOST = "On one host"
    TCP = "Between two nodes, over TCP on loopback"


def panel_script(panel: Panel, speedups: dict[str, float]) -> str:
    widest = max(1, *speedups.values())
    return PANEL.format(rows="".join(f'"{row}" {speedup}\n' for row, speedup in speedups.items()),
                        title=panel.value, widest=2 * widest ** 1.15,
                        tic_factor=4 if widest > 64 else 2)


def draw(panel: Panel, speedups: dict[str, float], path: Path) -> None:
    """Keeps the figures beside the chart, so that a run for the other panel draws both."""
    def figures_of(each: Panel) -> Path:
        return path.with_suffix(f".{each.name.lower()}.json")

    figures_of(panel).write_text(json.dumps(speedups))
    panels = {each: json.loads(figures_of(each).read_text())
              for each in Panel if figures_of(each).exists()}
    rows = max(map(len, panels.values()))
    script = START.format(width=PANEL_PIXELS * len(panels), height=ROW_PIXELS * rows + 120,
                          panels=len(panels), last=rows - 0.3)
    script += "".join(panel_script(*entry) for entry in panels.items()) + "unset multiplot\n"
    path.write_text(subprocess.run(["gnuplot"], input=script, stdout=subprocess.PIPE, text=True,
                                   check=True).stdout)
    print(f"The chart is in {path}", file=sys.stderr)
