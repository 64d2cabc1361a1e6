#!/bin/sh
# Train bundled models on the open-drums corpus and put them in src/drumvae/weights.
# Usage: recipes/train-bundled.sh CORPUS [NAME...]
# Checkpoints stay in build/models, so running it again resumes. Delete that folder to start over.
set -eu

corpus=${1:?Give the folder of the corpus.}
shift
[ $# -gt 0 ] || set -- studio 29k-cvae tiny-cvae 29k-cae tiny-cae
root=$(cd "$(dirname "$0")/.." && pwd)

for name; do
    run=$root/build/models/$name
    sampler=$([ "$name" != 29k-cvae ] || echo --sampler=mixture)
    drumvae train "$corpus" -o "$run" --preset "${name%-cvae}" --half $sampler
    mkdir -p "$root/src/drumvae/weights/$name"
    cp "$run/model.safetensors" "$run/config.json" "$run/README.md" "$root/src/drumvae/weights/$name"
done
