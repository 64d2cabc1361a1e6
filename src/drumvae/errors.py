"""The errors that a user can cause."""


class DrumVAEError(Exception):
    """Base of every error that bad input, rather than a bug, can cause."""


class ArgumentError(DrumVAEError, ValueError):
    """An argument is out of range, or asks for something that cannot be made."""


class AudioError(DrumVAEError):
    """A file or an array does not hold usable audio."""


class DataError(DrumVAEError):
    """A sample library or its labels cannot be used."""


class PartError(DrumVAEError):
    """A part is unknown or broken, or does not fit the rest of the pipeline."""


class ModelError(DrumVAEError):
    """A model cannot be found, read or published, or has not been trained."""


class TrainingError(DrumVAEError):
    """Training cannot start or cannot go on."""


class OutputError(DrumVAEError):
    """A result cannot be written, or writing it would replace something."""
