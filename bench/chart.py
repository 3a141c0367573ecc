"""Draws how many times as long the best peer takes, with gnuplot."""

import subprocess
from pathlib import Path

ROW_PIXELS = 19

SCRIPT = """
set terminal svg size 720,{height} font "sans-serif,12" background "white" noenhanced
set title "How many times as long the best peer takes"
set logscale x 2
set xrange [0.5:{widest}]
set yrange [{last}:-0.7]
set grid xtics
set border 1
set tics nomirror scale 0
unset key
plot $rows using 2:0:(1):2:($0-0.35):($0+0.35):($2<1 ? 0xc0504d : 0x2b6cb0):ytic(1) \\
       with boxxyerror fill solid noborder linecolor rgb variable, \\
     $rows using ($2<1 ? 1 : $2):0:(sprintf("%.2f", $2)) with labels left offset 0.5,0
"""


def draw(speedups: dict[str, float], path: Path) -> None:
    rows = "".join(f'"{row}" {speedup}\n' for row, speedup in speedups.items())
    script = SCRIPT.format(height=ROW_PIXELS * len(speedups) + 90, last=len(speedups) - 0.3,
                           widest=2 * max(1, *speedups.values()))
    path.write_text(subprocess.run(["gnuplot"], input=f"$rows << END\n{rows}END\n{script}",
                                   stdout=subprocess.PIPE, text=True, check=True).stdout)
