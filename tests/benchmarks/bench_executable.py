"""Time to first paint of the frozen application, compared with a minimal frozen PySide6 window, and release sizes.

    POSBASKET_DATA=... python -m tests.benchmarks.bench_executable [BUILD_DIRECTORY]

Linux only. It builds posbasket if there is no build.
The programs run alternately on an Xvfb display, and timing stops when its framebuffer changes.
"""

import mmap
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROUND_COUNT = 9
TARGET_RATIO = 2.0
WIDTH, HEIGHT = 1024, 768
REAL_SHOPS = ("bread-basket", "online-retail")
MINIMAL_WINDOW_SCRIPT = """
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow

app = QApplication([])
window = QMainWindow()
window.setCentralWidget(QLabel("Hello"))
window.resize(1024, 768)
window.show()
app.exec()
"""


def freeze_minimal_window(root):
    """Freeze MINIMAL_WINDOW_SCRIPT with the release's Python, Qt and PyInstaller, and return the executable's path."""
    directory = root / "build" / "minimal"
    program = directory / "dist" / "minimal" / "minimal"
    if not program.exists():
        directory.mkdir(exist_ok=True)
        (directory / "minimal.py").write_text(MINIMAL_WINDOW_SCRIPT)
        pyinstaller = root / "build" / "venv" / "bin" / "pyinstaller"
        subprocess.run([pyinstaller, "--noconfirm", "--log-level=ERROR", "minimal.py"], cwd=directory, check=True)
    return program


@contextmanager
def start_virtual_display(directory):
    """Start Xvfb. Yield its display name, and a function that returns whether the middle pixel row is painted."""
    options = ["-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-br", "-nocursor", "-noreset"]
    with subprocess.Popen(["Xvfb", *options, "-fbdir", directory], stdout=subprocess.PIPE, text=True) as server:
        try:
            display = ":" + server.stdout.readline().strip()
            with (directory / "Xvfb_screen0").open("rb") as file:
                framebuffer = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
            row_offset = len(framebuffer) - 4 * WIDTH * (HEIGHT // 2)
            yield display, lambda: bool(framebuffer[row_offset : row_offset + 4 * WIDTH].strip(b"\0"))
        finally:
            server.terminate()


def measure_startup(program, home, display, is_drawn):
    """Return the seconds until the first paint, and the resident megabytes at that time."""
    while is_drawn():
        time.sleep(0.01)
    environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "POSBASKET_HOME": str(home)}
    start = time.perf_counter()
    with subprocess.Popen([program], env=environment) as process:
        while not is_drawn():
            if process.poll() is not None:
                sys.exit(f"{program} exited with status {process.returncode} before painting a window")
            time.sleep(0.002)
        seconds = time.perf_counter() - start
        megabytes = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000
        process.kill()
    return seconds, megabytes


def main(root):
    app = root / "dist" / "posbasket" / "posbasket"
    if not app.exists():
        subprocess.run([sys.executable, root / "packaging" / "run.py", "freeze"], check=True)
    minimal = freeze_minimal_window(root)
    with tempfile.TemporaryDirectory() as directory, start_virtual_display(Path(directory)) as screen:
        cases = {"minimal window": minimal, "no sales yet": app}
        for shop in REAL_SHOPS if (data_directory := os.environ.get("POSBASKET_DATA")) else ():
            environment = os.environ | {"POSBASKET_HOME": str(Path(directory, shop))}
            export_path = next(Path(data_directory, shop).glob("sales.csv*"))
            subprocess.run([app, "import", export_path], env=environment, capture_output=True, check=True)
            cases[shop] = app
        runs = {case: [] for case in cases}
        for _ in range(1 + ROUND_COUNT):
            for case, program in cases.items():
                runs[case].append(measure_startup(program, Path(directory, case), *screen))

    # The first round warms the disk cache.
    medians = {case: [*map(statistics.median, zip(*runs[case][1:], strict=True))] for case in cases}
    print(f"Window painted, median of {ROUND_COUNT} (target: within {TARGET_RATIO} times the minimal window)")
    for case, (seconds, megabytes) in medians.items():
        print(f"  {case:16} {seconds:6.3f} s  {seconds / medians['minimal window'][0]:5.2f} times  {megabytes:4.0f} MB")
    print("Releases (target: the installer at most 70 MB)")
    for file in sorted((root / "dist").glob("posbasket-*")):
        print(f"  {file.name:44} {file.stat().st_size / 1e6:6.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2]).resolve())
