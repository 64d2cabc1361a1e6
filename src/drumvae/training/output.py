"""The folder that a run writes its model and its checkpoint into."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from drumvae import editing, files
from drumvae.engine import Engine
from drumvae.errors import OutputError
from drumvae.files import StrPath
from drumvae.sound import Sounds
from drumvae.storage import saving, tensors
from drumvae.training.trainer import Trainer

PREVIEWS = 12

Checkpoint = tuple[tensors.Groups, list[dict[str, float]]]


class Output:
    """A writable folder that holds no model, or else the checkpoint of the run that made it."""

    def __init__(self, folder: StrPath, *, half: bool = False) -> None:
        self.folder, self.half = Path(folder).expanduser(), half
        self.previews = self.folder / "previews"
        self.checkpoint = self.folder / "training" / "checkpoint.safetensors"
        files.check_writable(self.checkpoint.parent)
        if (taken := saving.occupant(self.folder)) and not self.checkpoint.exists():
            raise OutputError(f"{taken} already exists. Train into another folder.")

    @contextmanager
    def claimed(self, run: str) -> Iterator[Checkpoint | None]:
        """Keep other runs out, and give the state and history that ``run`` left here, if any."""
        lock = FileLock(self.checkpoint.with_name("lock"), timeout=0)
        with files.writing(self.folder):
            self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise OutputError(f"Another run is training into {self.folder}.") from None
        try:
            state, note = tensors.read(self.checkpoint) if self.checkpoint.exists() else ({}, {})
            if note.get("run") != run and saving.occupant(self.folder):
                raise OutputError(
                    f"{self.folder} holds a model that was trained with other files or settings. "
                    "Train into another folder; to build on that model, fine-tune it (--from)."
                )
            self._sweep()
            yield (state, note["history"]) if note.get("run") == run else None
        finally:
            lock.release()

    def remember(self, run: str, trainer: Trainer) -> None:
        """Replace the checkpoint."""
        data = tensors.pack(trainer.state(), {"run": run, "history": trainer.history})
        files.write(self.checkpoint, data, overwrite=True)

    def publish(self, pipeline: Engine) -> None:
        """Replace the model."""
        saving.save(pipeline, self.folder, half=self.half, overwrite=True)

    def draw(self, history: list[dict[str, float]]) -> None:
        """Replace the plot of the losses."""
        from matplotlib.figure import Figure

        from drumvae import plots

        # A figure of our own opens no window and is not kept by pyplot.
        figure, picture = Figure(layout="constrained"), io.BytesIO()
        plots.loss_curves(history, ax=figure.add_subplot()).savefig(picture, format="png")
        files.write(self.checkpoint.with_name("losses.png"), picture.getvalue(), overwrite=True)

    def audition(self, pipeline: Engine, seed: int) -> None:
        """Add about a dozen sounds of the classes that the last run had files of."""
        own = [label for label in pipeline.about["runs"][-1]["sounds"] if label in pipeline.classes]
        labels = own[:PREVIEWS] or [None]
        for label in labels:
            sounds = editing.sample(
                pipeline, range(PREVIEWS // len(labels)), label=label, seed=seed
            )
            Sounds(sounds).save(self.previews)

    def _sweep(self) -> None:
        """Remove the drafts that a killed run left."""
        for draft in self.checkpoint.parent.glob(".drumvae-*.tmp"):
            draft.unlink()
        for drafts in self.folder.glob(f"{saving.DRAFTS}*"):
            shutil.rmtree(drafts, ignore_errors=True)
