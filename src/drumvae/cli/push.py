"""``drumvae push``."""

import click


@click.command("push")
@click.argument("model")
@click.argument("repo_id", metavar="OWNER/REPO")
@click.option("--private", is_flag=True, help="Make a new repository private.")
def command(model: str, repo_id: str, private: bool) -> None:
    """Publish a model's folder on the Hugging Face Hub.

    Only the configuration, the weights and the card are sent, as they are in the folder. The
    token is HF_TOKEN, or the one from `hf auth login`.
    """
    from drumvae.storage import hub, loading

    click.echo(hub.upload(loading.checked_files(model), repo_id, private=private))
