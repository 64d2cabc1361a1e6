"""The folder that a run writes its model and its checkpoint into."""

from pathlib import Path
from tempfile import TemporaryFile

from drumvae import files
from drumvae.engine import Engine
from drumvae.errors import OutputError
from drumvae.files import StrPath
from drumvae.storage import saving, tensors
from drumvae.training.trainer import Trainer

WORKSHOP = "training"


class Output:
    """A writable folder that holds no model, or else the checkpoint of the run that made it."""

    def __init__(self, folder: StrPath, *, half: bool) -> None:
        self.folder, self.half = Path(folder).expanduser(), half
        self.checkpoint = self.folder / WORKSHOP / "checkpoint.safetensors"
        if (taken := saving.occupant(self.folder)) and not self.checkpoint.exists():
            raise OutputError(f"{taken} already exists. Train into another folder.")
        with files.writing(self.folder):
            nearest = next(path for path in self.checkpoint.absolute().parents if path.exists())
            TemporaryFile(dir=nearest).close()

    def resumable(self, run: str) -> tuple[tensors.Groups, list[dict[str, float]]] | None:
        """The state and history that ``run`` left here, if any."""
        if not self.checkpoint.exists():
            return None
        state, note = tensors.read(self.checkpoint)
        if note["run"] == run:
            return state, note["history"]
        if saving.occupant(self.folder):
            raise OutputError(
                f"{self.folder} holds a model that was trained with other files or settings. "
                "Train into another folder; to build on that model, fine-tune it."
            )
        return None

    def remember(self, run: str, trainer: Trainer) -> None:
        """Replace the checkpoint."""
        data = tensors.pack(trainer.state(), {"run": run, "history": trainer.history})
        files.write(self.checkpoint, data, overwrite=True)

    def publish(self, engine: Engine) -> None:
        """Replace the model."""
        saving.save(engine, self.folder, half=self.half, overwrite=True)
