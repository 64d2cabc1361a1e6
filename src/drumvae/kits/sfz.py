"""The SFZ file that most samplers load."""

from collections.abc import Sequence

from drumvae.kits.pads import CHOKE_S, Pad


def text(pads: Sequence[Pad]) -> str:
    """Map the pads' files, which lie beside it, to keys and velocities."""
    # Without the hint, sfizz may cut a long sound short while it is still loading.
    lines = [
        "// Made with drumvae",
        "",
        "<control> hint_ram_based=1",
        "<global> loop_mode=one_shot",
    ]
    for pad in pads:
        lines += ["", f"<group> key={pad.note}"]
        if pad.is_hihat:
            lines[-1] += f" group=1 off_by=1 off_mode=time off_time={CHOKE_S}"
        for layer, turn, file_name in pad.hits():
            low, high = pad.velocities(layer)
            # Soft layers' files are quieter already, so each plays as it is at its top velocity.
            opcodes = f"lovel={low} hivel={high} amp_velcurve_{high}=1"
            if (turns := len(pad.layers[layer])) > 1:
                opcodes += f" seq_length={turns} seq_position={turn + 1}"
            lines.append(f"<region> {opcodes} sample={file_name}")
    return "\n".join(lines) + "\n"
