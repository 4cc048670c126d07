"""Everything else that users call: other scripts and window sizes, `relate`, `calibrate`, the report and the board."""

import json
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.request import Request, urlopen

from benchmarks.data import START, WINDOW, count_lines
from benchmarks.speed.measure import run
from benchmarks.speed.plan import COLUMNS, DETECT, UPWELL, Plan, cells, table
from upwell.board.model import Board
from upwell.board.server import serving
from upwell.model.windows import DAY, iso
from upwell.settings.board import BoardSettings


def commands(plan: Plan) -> None:
    real = plan.real()
    month = plan.scaled(600_000, 20_000, DAY)
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "`detect`": (real, DETECT),
            "`detect`, Japanese": (plan.scaled(200_000, pattern=r"\p{Hiragana}"), DETECT),
            "`detect`, Arabic": (plan.scaled(200_000, pattern=r"\p{Arabic}{3} \p{Arabic}{3}"), DETECT),
            "`detect --per-language`": (real, [*DETECT, "--per-language"]),
            "`detect --languages en`": (real, [*DETECT, "--languages", "en"]),
            "`detect --window 10s`": (real, [*DETECT, "--window", "10s"]),
            "`detect --window 1d`, one window": (real, [*DETECT, "--window", "1d"]),
            "`detect --report`": (real, [*DETECT, "--report", Path(folder, "report.html")]),
            "`relate`, 30 days": (month, [*UPWELL, "relate"]),
            "`calibrate`": (real, [*UPWELL, "calibrate"]),
        }
        cases = {name: case for name, case in cases.items() if plan.wants(name)}
        for _, command in cases.values():  # Each may have kernels of its own to compile.
            run([*command, plan.corpus.scaled(6000, 200, DAY) if "relate" in command else plan.corpus.real(0.01)])
        usages = plan.medians({name: partial(run, [*command, file]) for name, (file, command) in cases.items()})
    rows = {name: cells(count_lines(cases[name][0]), usage) for name, usage in usages.items()}
    table("Other commands, start-up included", COLUMNS, rows)


def board(plan: Plan) -> None:
    """A full board: real windows, over and over at later times."""
    with tempfile.TemporaryDirectory() as folder:
        run([*DETECT, plan.real()], Path(folder, "windows"))
        real = [json.loads(line) for line in Path(folder, "windows").read_bytes().splitlines()]
    board_settings = BoardSettings()
    model = Board(board_settings)
    began = time.perf_counter()
    for number in range(board_settings.board_windows):
        start, end = iso(START + number * WINDOW), iso(START + (number + 1) * WINDOW)
        model.add_window(
            real[number % len(real)] | {"id": f"{start}/{WINDOW}", "window_start": start, "window_end": end}
        )
    rows = {"Taking them in": [f"{(time.perf_counter() - began) * 1000:.0f}", ""]}
    with serving(model, board_settings) as url:
        for path in ("", "api/outline", "api/windows/latest"):
            answers = [_get(url + path) for _ in range(plan.repeats)]
            seconds = statistics.median(seconds for seconds, _ in answers)
            rows[f"`GET /{path}`"] = [f"{seconds * 1000:.0f}", f"{answers[0][1] / 1000:.0f}"]
    table(f"The board, holding {board_settings.board_windows:,} windows", ["Milliseconds", "kB sent"], rows)


def _get(url: str) -> tuple[float, int]:
    began = time.perf_counter()
    with urlopen(Request(url, headers={"Accept-Encoding": "gzip"})) as response:
        size = len(response.read())
    return time.perf_counter() - began, size
