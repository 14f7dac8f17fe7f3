"""The served model's latency against the Python API's, from a JPEG's bytes to the cleaned JPEG's."""

import argparse
import http.client
import io
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import numpy as np
from PIL import Image
from tabulate import tabulate

from bench.clean import QUALITY, enlarged, portrait, seconds
from bench.graph import ROOT, own_environment
from er2net import GlareRemover, Photo
from er2net.batch.job import load_remover

TARGET = 1.5


@contextmanager
def server() -> Iterator[int]:
    """The port of `make serve` in an empty project, which serves the shipped model and polls its registry."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "params.yaml", folder)
        command = [sys.executable, "-m", "flows.serve", "--port", "0"]
        environment = own_environment() | {"PYTHONPATH": os.fspath(ROOT)}
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                if not (port := re.search(r":(\d+)/clean", process.stdout.readline())):
                    sys.exit("the server did not start")
                yield int(port[1])
            finally:
                process.terminate()


def served(port: int, data: bytes) -> bytes:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST", "/clean", data)
        return connection.getresponse().read()


def direct(remover: GlareRemover, data: bytes) -> bytes:
    remover.clean(Photo.from_bytes(data)).photo.write(file := io.BytesIO())
    return file.getvalue()


def row(rgb: np.ndarray, remover: GlareRemover, port: int, repeats: int) -> list[str]:
    Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=QUALITY)
    ways = partial(direct, remover, data := file.getvalue()), partial(served, port, data)
    if ways[0]() == data or ways[1]() != direct(load_remover(None), data):  # The API's own threads change the bytes.
        sys.exit("the server and the API did not both remove the same glare, so their times would say nothing")
    # In turns, so that other load on the machine meets both alike.
    times = [[seconds(way, 1) for way in ways] for _ in range(repeats)]
    api, server = (statistics.median(column) for column in zip(*times, strict=True))
    name = f"{rgb.shape[1]} x {len(rgb)} JPEG, {len(data) / 1e6:.1f} MB"
    return [name, f"{api * 1000:.0f} ms", f"{server * 1000:.0f} ms", f"{server / api:.2f}", f"at most {TARGET}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.serve", description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats, remover = parser.parse_args().repeats, GlareRemover.load()
    with server() as port:
        rows = [row(rgb, remover, port, repeats) for rgb in (portrait(), enlarged(portrait(), 3000, 4000))]
    print(tabulate(rows, ["photo", "Python API", "make serve", "ratio", "target"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
