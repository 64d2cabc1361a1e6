"""Time `drumvae.data.scan` on libraries of growing size, made from retuned copies of a folder.

python benchmarks/scan.py FOLDER [--files 2000 20000]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from drumvae import Sound, data


def fill(folder: Path, entries: list[data.Entry], count: int) -> None:
    rng = np.random.default_rng(count)
    for index, entry in enumerate(islice(cycle(entries), count)):
        sound = Sound.load(entry.path)
        retuned = Sound(sound.audio, round(sound.sample_rate * 2 ** rng.uniform(-0.3, 0.3)))
        path = folder / (entry.label or "") / f"{index}.wav"
        retuned.save(path, sample_rate=sound.sample_rate, bit_depth=16)


def measure(folder: Path) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    library = data.scan(folder)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    unit = 1 if sys.platform == "darwin" else 1024
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(
        f"{len(library.entries)} files, {len(library.split('validation'))} for validation: "
        f"{wall:.1f} s ({cpu:.1f} s of CPU), {megabytes:.0f} MB at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, nargs="+", default=[2_000, 20_000])
    arguments = parser.parse_args()
    entries = data.scan(arguments.folder).usable
    for count in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder), entries, count)
            # A process of its own, so that the peak memory is the scan's.
            process = multiprocessing.get_context("spawn").Process(
                target=measure, args=[Path(folder)]
            )
            process.start()
            process.join()


if __name__ == "__main__":
    main()
