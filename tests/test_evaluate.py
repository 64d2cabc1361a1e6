import base64
import io
import json
import re
import shutil

import drums
import pytest
import small
import soundfile
from click.testing import CliRunner
from matplotlib import pyplot
from small import cache  # noqa: F401

from drumvae import DrumVAE, DrumVAEError, data
from drumvae.cli import main
from drumvae.evaluation import Estimate, Row, Verdict, Yardstick, evaluate
from drumvae.evaluation.defects import FAULTS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Eight drums of each class, of which two are for validation and none for test."""
    folder = drums.write_library(tmp_path_factory.mktemp("private") / "Drums")
    shutil.rmtree(folder / "Snares")
    lines = [
        f"{name}/{index:02}.wav,{label},{name}{index},{'train' if index < 6 else 'validation'}"
        for name, label in (("Kicks", "kick"), ("Hats", "hihat"))
        for index in range(8)
    ]
    (folder / "labels.csv").write_text("\n".join(["path,class,instrument,split", *lines]))
    return folder


@pytest.fixture(scope="module")
def vae(folder):
    return small.pipeline().fit(folder, epochs=3, **small.QUIET)


@pytest.fixture(scope="module")
def report(vae, folder):
    return evaluate({"<b>toy": vae, "studio": DrumVAE.from_pretrained()}, folder, n=6)


def test_the_report_has_every_row_and_prefers_the_better_model(report):
    assert report.yardstick.split == "validation"
    assert report.row(None).mean.sounds == 4
    assert report.row("studio").mean.sounds == 12
    assert report.row(None).mean.measures["class_accuracy"].value == 1

    def mean(pipeline, kind, name):
        return report.row(pipeline, kind).mean.measures[name].value

    for name in ("reconstruction_error_db", "attack_error_db", "pitch_error_cents"):
        assert mean("<b>toy", "reconstructed", name) > mean("studio", "reconstructed", name)
        assert mean("<b>toy", "reconstructed", name) > mean("<b>toy", "resynthesized", name)
    assert mean("<b>toy", "generated", "kernel_distance") > mean(None, "real", "kernel_distance")
    assert "studio: generated" in str(report)


def test_the_command_writes_a_self_contained_report_beside_an_earlier_one(vae, folder, tmp_path):
    model = vae.save_pretrained(tmp_path / "a,b")
    (tmp_path / "report.html").write_text("mine")
    arguments = [str(model), str(folder), "-n", "3", "-o", str(tmp_path), "--no-reconstruct"]
    against = ["--against", f"{model},sampler=class,inverter=griffin-lim"]
    result = CliRunner().invoke(main, ["evaluate", *arguments, *against])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "report.html").read_text() == "mine"
    assert not pyplot.get_fignums()

    text, page = ((tmp_path / f"report-2.{end}").read_text("utf-8") for end in ("json", "html"))
    figures = json.loads(text, parse_constant=pytest.fail)
    samplers = [one["parts"]["sampler"] for one in figures["pipelines"].values()]
    assert samplers == ["Mixture", "PerClass"]
    assert [row["kind"] for row in figures["rows"]] == ["real", "generated", "generated"]
    assert figures["rows"][1]["classes"]["kick"]["giveaways"][0]["gap"] > 0
    assert str(folder.parent) not in text + page

    sources = re.findall(r'src="([^"]*)"', page)
    assert {source.partition(";")[0] for source in sources} == {"data:audio/flac", "data:image/png"}
    flac = next(source for source in sources if "audio/flac" in source).partition(",")[2]
    assert abs(soundfile.read(io.BytesIO(base64.b64decode(flac)))[0]).max() > 0.8


def test_a_sampler_without_classes_is_judged_on_all_sounds_and_names_stay_text(
    vae, folder, tmp_path
):
    plain = DrumVAE.from_pretrained(vae.save_pretrained(tmp_path / "model"), sampler="global")
    first, second = (evaluate({"<b>$\\x$": plain}, folder, n=4) for _ in range(2))
    assert first.to_dict() == second.to_dict()
    assert first.to_dict()["classes"]["any"]["training_sounds"] == 12
    page = first.save(tmp_path).read_text("utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page


def test_means_cover_shared_classes_and_a_negative_distance_offsets_nothing():
    def verdict(distance):
        estimate = Estimate(distance, distance - 1, distance + 1)
        return Verdict(10, {"kernel_distance": estimate}, dict.fromkeys(FAULTS, 1))

    classes = {"kick": verdict(6), "snare": verdict(-4), "clap": verdict(90)}
    mean = Row("a", "generated", ["kick", "snare"], classes).mean
    assert mean.measures["kernel_distance"] == (3, 2.5, 3.5)
    assert (mean.sounds, mean.faults["late"]) == (30, 3)


def test_a_test_split_is_used_if_there_is_one(folder, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text((folder / "labels.csv").read_text().replace("7,validation", "7,test"))
    yardstick = Yardstick(data.scan(folder, labels=labels))
    assert yardstick.held_out_instruments == {"hihat": ["Hats7"], "kick": ["Kicks7"]}


def test_what_cannot_be_evaluated_is_refused_with_the_reason(vae, folder, tmp_path):
    for message, pipelines, options in [
        ("not trained", small.pipeline(), {}),
        ("Give a DrumVAE", "studio", {}),
        ("split must be", vae, {"split": "train"}),
        ("from 2 to 2000", vae, {"n": 10**6}),
    ]:
        with pytest.raises(DrumVAEError, match=message):
            evaluate(pipelines, folder, **options)
    with pytest.raises(DrumVAEError, match="No class is in every model"):
        evaluate(vae, drums.write_library(tmp_path / "other") / "Snares")
    with pytest.raises(DrumVAEError, match="two different instruments"):
        evaluate(vae, drums.write_library(tmp_path / "few", per_class=1))
