"""``python -m drumvae``, which is also how torchrun starts it."""

from drumvae.cli import main

if __name__ == "__main__":
    main(prog_name="drumvae")
