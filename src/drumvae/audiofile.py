"""Audio files to arrays and back: the one loader that everything uses."""

import io
import stat
import struct
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import numpy as np
import soundfile

from drumvae.errors import ArgumentError, AudioError

SUFFIXES = frozenset(
    {".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".mp3", ".oga", ".ogg", ".opus"}
    | {".rf64", ".w64", ".wav", ".wave"}
)
FORMATS = {".wav": "WAV", ".flac": "FLAC", ".aif": "AIFF", ".aiff": "AIFF"}
BIT_DEPTHS = (16, 24)

MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 384_000
MAX_CHANNELS = 32
MAX_DURATION_S = 600
MAX_BYTES = 10**9  # on disk, and again once decoded
SILENCE = 10 ** (-100 / 20)

_MAX_COMMENT = 2_000  # libsndfile writes longer comments into a WAV but does not read them back
_MAX_CHUNKS = 1_000
_LONGEST_OGG_PAGE = 65_307
_SIZE_FIELDS = {b"RF64": "<20xQ", b"riff": "<16xQ", b".snd": ">8xI"}  # RF64, Wave64, AU
_UNKNOWN_SIZE = 0x7FFF_0000  # programs that write to a pipe promise this much or more
_UNKNOWN_FRAMES = 2**63 - 1


class Decoded(NamedTuple):
    """What a file holds: float32 ``(frames,)`` or ``(frames, channels)``, Hz, and its comment."""

    audio: np.ndarray
    sample_rate: int
    comment: str


class UnusableFile(AudioError):
    """A file that cannot be used; ``cause`` says why without naming it."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"Cannot use {self.path}: {self.cause}."


def read(path: Path) -> Decoded:
    """Read a file, whatever its name says of its format.

    Raises
    ------
    UnusableFile
        If it is missing, not audio, truncated, silent, not finite or past a limit.
    """
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise AudioError("not a regular file")
        if status.st_size == 0:
            raise AudioError("empty file")
        if status.st_size > MAX_BYTES:
            raise AudioError("larger than the limit of 1 GB")
        with path.open("rb", buffering=0) as handle:
            return _decode(_stream(handle, status.st_size))
    except OSError as error:
        raise UnusableFile(path, str(error.strerror).lower()) from error
    except AudioError as error:
        raise UnusableFile(path, str(error)) from None


def encode(
    audio: np.ndarray, sample_rate: int, *, suffix: str, bit_depth: int, comment: str
) -> bytes:
    """Make the bytes of a file. Audio above full scale is turned down rather than clipped."""
    if suffix.lower() not in FORMATS:
        raise ArgumentError(
            f"Cannot save audio as {suffix!r}. End the name with one of {', '.join(FORMATS)}."
        )
    if bit_depth not in BIT_DEPTHS:
        raise ArgumentError(f"bit_depth must be 16 or 24, not {bit_depth!r}.")
    if len(comment) > _MAX_COMMENT:
        raise ArgumentError(f"A sound's label and info must fit in {_MAX_COMMENT} characters.")

    # libsndfile would round down, which adds an offset, so it is given whole numbers.
    bits = int(bit_depth)
    full_scale = 2 ** (bits - 1)
    steps = np.rint(audio * np.float32(full_scale / max(1.0, float(np.abs(audio).max()))))
    pcm = np.clip(steps, -full_scale, full_scale - 1).astype(np.int32) << (32 - bits)

    buffer, kind = io.BytesIO(), FORMATS[suffix.lower()]
    channels = 1 if audio.ndim == 1 else audio.shape[1]
    try:
        with soundfile.SoundFile(
            buffer, "w", sample_rate, channels, f"PCM_{bits}", format=kind
        ) as file:
            if comment:
                file.comment = comment
            file.write(pcm)
    except soundfile.LibsndfileError as error:
        raise ArgumentError(
            f"{kind} cannot hold {channels} channels at {sample_rate} Hz. Save it as .wav."
        ) from error
    return buffer.getvalue()


def _stream(handle: BinaryIO, size: int) -> BinaryIO:
    """Refuse a file that was cut short, and unwrap the Ogg that some WAVs hold.

    libsndfile reads what is left of most formats without complaint.
    """
    header = handle.read(28)
    magic, start, end = header[:4], 0, 0
    if magic in (b"RIFF", b"RIFX", b"FORM"):
        start, end = _audio_chunk(handle, "little" if magic == b"RIFF" else "big")
    elif magic == b"OggS":
        end = _last_page_end(handle, size)
    elif magic in _SIZE_FIELDS:
        [end] = struct.unpack_from(_SIZE_FIELDS[magic], header.ljust(28, b"\0"))
    # A missing pad byte is common and harmless.
    if size + 1 < end < _UNKNOWN_SIZE:
        raise AudioError(f"truncated: it ends {end - size} bytes early")
    handle.seek(start)
    if start and (opening := handle.read(4)) == b"OggS":
        return io.BytesIO(opening + handle.read(max(min(end, size) - start - 4, 0)))
    handle.seek(0)
    return handle


def _audio_chunk(handle: BinaryIO, order: Literal["little", "big"]) -> tuple[int, int]:
    """Where a WAV or AIFF says that its audio starts and ends; zeros if it does not say."""
    handle.seek(12)
    for _ in range(_MAX_CHUNKS):
        if len(header := handle.read(8)) < 8:
            break
        start, length = handle.tell(), int.from_bytes(header[4:], order)
        if header[:4] in (b"data", b"SSND"):
            return start, start + length
        handle.seek(start + length + length % 2)
    return 0, 0


def _last_page_end(handle: BinaryIO, size: int) -> int:
    """Where an Ogg's last page should end, by the table of lengths after its 27-byte header."""
    handle.seek(max(size - _LONGEST_OGG_PAGE, 0))
    _, mark, rest = handle.read().rpartition(b"OggS")
    page = mark + rest
    segments = sum(page[26:27])
    return size - len(page) + 27 + segments + sum(page[27 : 27 + segments])


def _decode(stream: BinaryIO) -> Decoded:
    try:
        file = soundfile.SoundFile(stream)
    except soundfile.LibsndfileError as error:
        raise AudioError("not audio, or damaged, or in a format that cannot be read") from error
    with file:
        _check_header(file)
        try:
            audio = file.read(file.frames, dtype="float32")
        except soundfile.LibsndfileError as error:
            raise AudioError("truncated or damaged") from error
        # An MP3 without a length tag only estimates its length.
        if len(audio) < file.frames * (0.75 if file.format == "MP3" else 1):
            raise AudioError("truncated or damaged")
        peak = max(audio.max(), -audio.min())
        if not np.isfinite(peak):
            raise AudioError("non-finite samples (NaN or infinity)")
        if peak < SILENCE:
            raise AudioError("silent")
        return Decoded(audio, file.samplerate, file.comment)


def _check_header(file: soundfile.SoundFile) -> None:
    if file.frames == _UNKNOWN_FRAMES or (file.frames == 0 and file.format == "OGG"):
        raise AudioError("truncated or damaged")
    if file.frames == 0:
        raise AudioError("no audio after the header")
    if not MIN_RATE_HZ <= file.samplerate <= MAX_RATE_HZ:
        raise AudioError(f"its rate of {file.samplerate} Hz is outside the limits of 4 to 384 kHz")
    if file.channels > MAX_CHANNELS:
        raise AudioError(f"{file.channels} channels, over the limit of {MAX_CHANNELS}")
    if file.frames > MAX_DURATION_S * file.samplerate:
        raise AudioError("longer than the limit of 10 minutes")
    if 4 * file.frames * file.channels > MAX_BYTES:
        raise AudioError("larger than the limit of 1 GB once decoded")
