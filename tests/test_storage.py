# ruff: noqa: F811 (imported fixtures)
import errno
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import drums
import numpy as np
import pytest
import small
import torch
from small import QUIET, cache, library, trained  # noqa: F401

from drumvae import DrumVAE, Sound, frontends, inverters, models, samplers, storage
from drumvae.errors import ModelError, OutputError, PartError
from drumvae.latents import Latents
from drumvae.registry import advertised
from drumvae.storage import tensors
from drumvae.training import credits

FORMAT_1 = Path(__file__).parent / "format-1"
REGISTRIES = {"frontend": frontends, "model": models, "inverter": inverters, "sampler": samplers}
PARTS = [
    (kind, point.name)
    for kind in REGISTRIES
    for point in advertised(kind)
    if point.module.startswith("drumvae.")
]


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(FORMAT_1, tmp_path / "model"))


def edit(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def built_around(kind, name):
    """A pipeline with that part, and with made-up latents in place of training."""
    parts = {"frontend": "log-mel", "model": "cvae", "inverter": "griffin-lim", kind: name}
    if name in ("hit", "tone-noise"):
        parts |= {"frontend": frontends.create("hit"), "inverter": "tone-noise"}
    else:
        parts["frontend"] = frontends.create(parts["frontend"], small.FRONTEND)
    vae = DrumVAE(**parts)
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for weight in vae.model.parameters():
            weight += 0.01 * torch.randn(weight.shape, generator=generator)
    vae.frontend.fit(torch.randn(4, *vae.frontend.shape, generator=generator) - 9)
    values = torch.randn(6, vae.model.latent_size, generator=generator)
    labels, tags = ("kick", "snare", None) * 2, (("open",), ()) * 3
    vae.adopt(Latents(values, labels, tags, torch.arange(6), torch.rand(6, 4, generator=generator)))
    return vae


@pytest.mark.parametrize(("kind", "name"), PARTS)
def test_every_part_comes_back_the_same(kind, name, tmp_path):
    try:
        vae = built_around(kind, name)
    except PartError as error:  # an extra that is not installed has to say so
        assert name == "torchaudio" and "torchaudio" in str(error)
        return
    again = DrumVAE.from_pretrained(vae.save_pretrained(tmp_path))
    assert REGISTRIES[kind].name_of(again.parts[kind]) == name
    assert again.fingerprint == vae.fingerprint
    assert (again.latents.labels, again.latents.tags) == (vae.latents.labels, vae.latents.tags)
    assert torch.equal(again.latents.measures, vae.latents.measures)
    if name != "librosa":  # whose first call compiles for many seconds
        assert again.sample(seed=1).to_bytes() == vae.sample(seed=1).to_bytes()


def test_a_model_saved_in_format_1_still_makes_its_drums():
    vae = DrumVAE.from_pretrained(FORMAT_1)
    assert vae.classes == ("hihat", "kick", "snare")
    for label, low_hz, high_hz in [("kick", 20, 300), ("hihat", 3_000, 8_000)]:
        sound = vae.sample(label, seed=0)
        power = np.abs(np.fft.rfft(sound.audio)) ** 2
        hz = np.fft.rfftfreq(len(sound.audio), 1 / sound.sample_rate)
        assert low_hz < power @ hz / power.sum() < high_hz


def test_the_studio_parts_still_mean_what_they_did_in_format_1():
    """The frontend has no arguments, so only this notices a change to its features."""
    vae = DrumVAE.from_pretrained(FORMAT_1.with_name("format-1-studio"))
    hits = [Sound(hit, drums.RATE) for hit in (drums.kick(), drums.snare(), drums.hihat())]
    then = [[-4.9, 0.95, -2.57, -4.83], [1.42, 2.78, 0.88, -2.39], [2.56, -0.17, 7.22, 1.26]]
    assert np.allclose(vae.encode(hits), then, atol=0.05)
    durations_s = [sound.duration_s for sound in vae.reconstruct(hits, seed=0)]
    assert durations_s == pytest.approx([0.83, 0.37, 0.23], rel=0.2)


def test_half_precision_is_smaller_and_close(tmp_path):
    vae = built_around("model", "cvae")
    full, half = (vae.save_pretrained(tmp_path / str(half), half=half) for half in (False, True))
    sizes = [(folder / "model.safetensors").stat().st_size for folder in (full, half)]
    assert sizes[1] < 0.55 * sizes[0]
    ours, theirs = (DrumVAE.from_pretrained(f).features(vae.latents.values) for f in (full, half))
    assert torch.allclose(ours, theirs, atol=1e-2) and not torch.equal(ours, theirs)


def test_saving_replaces_nothing_unasked(copy):
    before, vae = small.contents(copy), built_around("model", "cae")
    with pytest.raises(OutputError, match="overwrite=True"):
        vae.save_pretrained(copy)
    assert small.contents(copy) == before
    vae.save_pretrained(copy, overwrite=True)
    assert DrumVAE.from_pretrained(copy).fingerprint == vae.fingerprint


@pytest.mark.parametrize("last_straw", storage.FILES)
def test_a_full_disk_leaves_the_old_model(copy, monkeypatch, last_straw):
    before, write = small.contents(copy), Path.write_bytes

    def fill(path, data):
        if path.name == last_straw:
            write(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(OutputError, match="No space"):
        built_around("model", "cae").save_pretrained(copy, overwrite=True)
    assert small.contents(copy) == before


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(ModelError, match="not trained"):
        DrumVAE().save_pretrained(tmp_path / "model")

    class Nameless(samplers.get("global")):
        pass

    with pytest.raises(PartError, match="no registered name"):
        DrumVAE.from_pretrained(FORMAT_1, sampler=Nameless()).save_pretrained(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_only_the_inverter_and_sampler_can_be_swapped():
    inverter = inverters.create("griffin-lim", {"iterations": 2})
    vae = DrumVAE.from_pretrained(FORMAT_1, inverter=inverter, sampler="global")
    assert vae.inverter is inverter and samplers.name_of(vae.sampler) == "global"
    for swap in ({"frontend": "log-mel"}, {"model": "cae"}):
        with pytest.raises(PartError, match="void what"):
            DrumVAE.from_pretrained(FORMAT_1, **swap)


def test_a_bundled_name_comes_before_a_folder_but_a_path_is_local(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FORMAT_1, "29k-cvae")
    assert DrumVAE.from_pretrained("29k-cvae").sample_rate == 44_100
    assert DrumVAE.from_pretrained(Path("29k-cvae")).sample_rate == 16_000
    with pytest.raises(ModelError, match="There is no model 'owner"):
        DrumVAE.from_pretrained(Path("owner/repo"))
    with pytest.raises(ModelError, match="is a file"):
        DrumVAE.from_pretrained(tmp_path / "29k-cvae/config.json")
    with pytest.raises(ModelError, match="Did you mean '29k-cvae'"):
        DrumVAE.from_pretrained("29k-cvaee")


@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("damage", ["missing", "empty", "truncated", "foreign", "nested"])
def test_a_damaged_file_is_named(copy, file, damage):
    data = (copy / file).read_bytes()
    (copy / file).unlink()
    bad = {
        "empty": b"",
        "truncated": data[: len(data) // 2],
        "foreign": b'{"model_type": "bert"}',
        "nested": b"[" * 100_000,
    }
    if damage in bad:
        (copy / file).write_bytes(bad[damage])
    with pytest.raises(ModelError, match=file):
        DrumVAE.from_pretrained(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(format=2, novelty=1), "upgrade"),
        (lambda c: c.update(extra=1), "'extra'"),
        (lambda c: c.pop("model"), "'model'"),
        (lambda c: c["recipe"].update(extra=1), "recipe.extra"),
        (lambda c: c["recipe"].update(batch_size=0), "batch_size"),
        (lambda c: c["about"].update(runs=[3]), "about.runs"),
        (lambda c: c["model"].update(name="os:system"), "Unknown model"),
        (lambda c: c["model"].update(name="cae"), "Cannot build"),
        (lambda c: c["model"]["arguments"].update(channels=5), "Cannot load"),
        (lambda c: c["model"]["arguments"].update(latent_size=7), "size mismatch"),
        (lambda c: c["model"]["arguments"].update(channels=[1024], latent_size=1024), "memory"),
        (
            lambda c: c["frontend"]["arguments"].update(n_fft=2**14, hop=8192, length=10**8),
            "longer",
        ),
        (lambda c: c["frontend"]["arguments"].update(length=2**21 - 128), "memory"),
    ],
)
def test_a_bad_configuration_is_refused(copy, change, message):
    edit(copy, change)
    with pytest.raises(ModelError, match=message):
        DrumVAE.from_pretrained(copy)


@pytest.mark.parametrize(
    "change",
    [
        lambda groups, kinds: groups["model"].popitem(),
        lambda groups, kinds: groups["model"]["decoder.head.bias"].fill_(torch.nan),
        lambda groups, kinds: groups["frontend"]["std"].fill_(torch.inf),
        lambda groups, kinds: groups["latents"]["values"].fill_(torch.nan),
        lambda groups, kinds: groups["latents"]["kinds"].fill_(99),
        lambda groups, kinds: groups["latents"].update(values=torch.zeros(3, 2)),
        lambda groups, kinds: groups.pop("latents"),
        lambda groups, kinds: kinds.insert(0, [{}, []]),
    ],
)
def test_bad_tensors_are_refused(copy, change):
    groups, kinds = tensors.read(copy / "model.safetensors")
    change(groups, kinds)
    (copy / "model.safetensors").write_bytes(tensors.pack(groups, kinds))
    with pytest.raises(ModelError, match="Cannot load"):
        DrumVAE.from_pretrained(copy)


def test_a_pickle_is_never_opened(copy, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    (copy / "model.safetensors").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ModelError):
        DrumVAE.from_pretrained(copy)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("table", "encoding"),
    [
        ("title,authors,licence\nCafé Kit,Zoë,CC0\n", "utf-8"),
        ("Sources\r\n\r\nTitle;Author;License\r\nCafé Kit;Zoë;CC0\r\n;;\r\n", "cp1252"),
        ("Title\tAuthors\tLicence\r\nCafé Kit\tZoë\tCC0\r\n", "utf-16"),
    ],
)
def test_credits_are_read_however_they_were_saved(table, encoding, tmp_path):
    (tmp_path / "Sources.csv").write_bytes(table.encode(encoding))
    (tmp_path / "readme.md").write_bytes("# Café\r\n## Licence\r\nFree.\r\n".encode(encoding))
    assert credits.read(tmp_path, pytest.fail) == ("Café", "- Café Kit. Zoë. CC0\n\nFree.")


def test_credits_that_cannot_be_read_are_told_of(tmp_path):
    (tmp_path / "sources.csv").write_text("name,who\nA kit,Someone\n")
    said = []
    assert credits.read(tmp_path, said.append) == (None, "")
    assert "sources.csv has no header row with title" in said[0]


def test_the_card_credits_the_data_through_fine_tuning_and_leaks_no_path(library, tmp_path):
    corpus = Path(shutil.copytree(library, tmp_path / "secret-corpus"))
    (corpus / "sources.csv").write_text(
        "title,authors,licence,url\nBox <b>One</b>,Makers,CC-BY-4.0,\nBox Two,Others,MIT,\n"
    )
    (corpus / "README.md").write_text(
        "# open-drums\n\nA diary.\n\n## Credits\n\nBox Two, by Others.\n\n"
        "### MIT notice\n\nPermission is granted.\n\n## Plans\n\nMore diary.\n"
    )
    vae = small.pipeline()
    vae.about = {"preset": "tiny"}
    first = vae.fit(corpus, epochs=2, **QUIET).save_pretrained(tmp_path / "first")
    second = DrumVAE.from_pretrained(first).fit(library, epochs=1, **QUIET)
    second = second.save_pretrained(tmp_path / "second")
    cards = [(folder / "README.md").read_text(encoding="utf-8") for folder in (first, second)]
    for card in cards:
        assert r"- Box \<b\>One\</b\>. Makers. CC-BY-4.0" in card and card.count("Box Two") == 1
        assert "### MIT notice\n\nPermission is granted." in card and "diary" not in card
        assert "`tiny` set-up" in card and "active latents" in card and "| kick | 7 |" in card
    assert f"{min(epoch['validation'] for epoch in vae.history):.5g}" in cards[0]
    assert "not on the thesis's data" in cards[0] and "Fine-tuned from first" in cards[1]
    for data in small.contents(second).values():
        for private in (tmp_path.name, corpus.name, library.name, "00.wav"):
            assert private.encode() not in data


def test_listing_bundled_models_is_light():
    code = "import sys, drumvae.storage as s; print(*s.bundled()); print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    names, modules = (line.split() for line in result.stdout.splitlines())
    assert "29k-cvae" in names and not {"torch", "numpy", "pydantic"} & set(modules)
