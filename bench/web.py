"""Speed and memory of `er2net web`, driven in Chromium. With --screenshot, it draws the README's picture instead."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright
from tabulate import tabulate

from bench.clean import Row, clean, enlarged, portrait, write_jpegs
from er2net.files import read_rgb, write_rgb

ER2NET = [sys.executable, "-m", "er2net"]
NO_CHROMIUM = "this needs chromium on PATH"
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_START_S, _STOP_S, _BATCH_MS = 60, 120, 600_000
#: Seconds from the next `event` until the stage has decoded its pictures.
_TIME_TO_SHOW = """event => { window.shown = new Promise((resolve, reject) => addEventListener(event, () => {
    const [start, stage] = [performance.now(), document.getElementById("stage")];
    const done = () => stage.ariaBusy === "false" && resolve((performance.now() - start) / 1000);
    new MutationObserver(done).observe(stage, {attributeFilter: ["aria-busy"]});
    setTimeout(reject, 60000);
}, {once: true, capture: true})); }"""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    url: str


@contextmanager
def running(*options: str, er2net: Sequence[str] = ER2NET, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    command = [*er2net, "web", *options]
    with (
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}) as process,
    ):
        try:
            assert process.stdout
            if not (url := re.search(r"http://\S+", reader.submit(process.stdout.readline).result(_START_S))):
                raise RuntimeError("er2net web did not start")
            yield Server(process, url[0])
        finally:
            process.terminate()
            try:
                process.wait(_STOP_S)
            finally:
                process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE)) as browser,
    ):
        yield browser


@contextmanager
def _opened(browser: Browser, model: str | None) -> Iterator[tuple[Server, Page]]:
    with (
        running("--no-browser", *(["--model", model] if model else [])) as server,
        closing(browser.new_page(viewport={"width": 1360, "height": 780})) as page,
    ):
        page.goto(server.url)
        yield server, page


def _add(page: Page, photos: Sequence[Path]) -> None:
    page.set_input_files("#files", photos)


def _finish(page: Page, cleaned: int | None = None) -> None:
    page.locator("#download-all:enabled").wait_for(timeout=_BATCH_MS)
    if cleaned and page.locator(".tile img:nth-child(2)[src]").count() != cleaned:
        sys.exit("the model did not clean every photo, so the time would say nothing")


def preview(browser: Browser, model: str | None, photo: Path) -> Row:
    """Each time is that of the first photo of a new server."""

    def once() -> float:
        with _opened(browser, model) as (_, page):
            page.evaluate(_TIME_TO_SHOW, "change")
            _add(page, [photo])
            seconds = page.evaluate("window.shown")
            _finish(page, cleaned=1)
            return seconds

    shown, command = np.median([(once(), clean(photo, model).seconds) for _ in range(5)], axis=0)
    return "preview of a 12 MP JPEG", f"{shown:.2f} s", f"er2net clean, {command:.2f} s", shown / command, "1.5"


def batch(browser: Browser, model: str | None, folder: Path) -> Iterator[Row]:
    def step() -> float:
        page.evaluate(_TIME_TO_SHOW, "keydown")
        page.keyboard.press("ArrowRight" if page.is_enabled("#next") else "ArrowLeft")
        seconds = page.evaluate("window.shown")
        page.wait_for_timeout(300)
        return seconds

    photos = sorted(folder.iterdir())
    with _opened(browser, model) as (_, page):
        _add(page, photos[:2])
        _finish(page, cleaned=2)
        idle, busy = statistics.median(step() for _ in range(7)), []
        _add(page, photos[2:])
        while page.is_disabled("#download-all"):
            busy.append(step())
    measured = f"{statistics.median(busy):.2f} s, slowest of {len(busy)} {max(busy):.2f} s"
    yield "next photo, during a batch of 12 MP", measured, f"idle, {idle:.2f} s", statistics.median(busy) / idle, ""
    yield "the slowest of those", f"{max(busy):.2f} s", "1 s", max(busy), "1"
    with _opened(browser, model) as (_, page):
        start = time.perf_counter()
        _add(page, photos)
        _finish(page, cleaned=len(photos))
        taken, command = time.perf_counter() - start, clean(folder, model).seconds
    yield f"{len(photos)} previews of 12 MP", f"{taken:.1f} s", f"er2net clean, {command:.1f} s", taken / command, ""


def memory(browser: Browser, model: str | None, folder: Path) -> Row:
    """The server's, once the photos are in and their zip has been downloaded."""
    photos, sizes = sorted(folder.iterdir()), []
    few = len(photos) // 10
    with _opened(browser, model) as (server, page):
        for start, stop in (0, few), (few, len(photos)):
            _add(page, photos[start:stop])
            _finish(page, cleaned=stop)
            with page.expect_download() as download:
                page.click("#download-all")
            download.value.path()
            sizes.append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
    baseline = f"{few} photos, {sizes[0]:.0f} MB"
    return f"server's memory, {len(photos)} photos", f"{sizes[1]:.0f} MB", baseline, sizes[1] / sizes[0], "1.1"


def screenshot(browser: Browser, portraits: Sequence[Path], output: Path, folder: Path) -> None:
    """Glasses and glare are rendered on the portraits, which must have none. The first is the one shown."""
    from er2net.eyes import eye_centres
    from er2net.locator import Locator, largest
    from er2net.render.lights import Scenery
    from er2net.render.pair import Subject, render_pair
    from pipeline.params import load_profile

    lights = {"ring": 1.0, "softbox": 1.0, "strip": 1.0}
    settings = replace(load_profile("open").render, bare_share=0, clean_share=0, lights=lights)
    locator, photos = Locator.load(), []
    for number, rgb in enumerate(map(read_rgb, portraits), 1):
        points = largest(locator.find(rgb)).points
        subject, rng = Subject(rgb, points, eye_centres(points), None), np.random.default_rng(number)
        photos.append(folder / f"portrait-{number:02}.jpg")
        write_rgb(photos[-1], render_pair(rng, subject, Scenery([], []), settings).input)
    with _opened(browser, None) as (_, page):
        _add(page, photos)
        _finish(page)
        page.locator(".tile", has_text=photos[0].name).click()
        page.mouse.move(0, 0)
        page.locator("#stage[aria-busy=false]").wait_for()
        page.screenshot(path=folder / "page.png")
    write_rgb(output, read_rgb(folder / "page.png"), 88)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="as in er2net clean")
    parser.add_argument("--photos", type=int, default=30, help="12 MP photos in the timed batch")
    parser.add_argument("--many", type=int, default=500, help="small photos in the test of memory growth")
    parser.add_argument("--screenshot", type=Path, nargs="+", metavar="PORTRAIT", help="faces without glasses")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/web.jpg"), help="for the screenshot")
    options = parser.parse_args(argv)
    if not shutil.which("chromium"):
        print(f"The page was not measured: {NO_CHROMIUM}.")
        return
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        root, model = Path(name), options.model
        if options.screenshot:
            return screenshot(browser, options.screenshot, options.output, root)
        large = write_jpegs(root / "large", enlarged(portrait(), 3000, 4000), options.photos)
        small = write_jpegs(root / "small", portrait(), options.many)
        rows = [preview(browser, model, large / "1.jpg"), *batch(browser, model, large), memory(browser, model, small)]
    headers = ["case", "measured", "baseline", "ratio", "target, at most"]
    print(tabulate(rows, headers, "github", floatfmt=".2f", disable_numparse=[4]))


if __name__ == "__main__":
    main()
