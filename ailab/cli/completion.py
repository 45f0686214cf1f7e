"""`ailab completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]), metavar="SHELL")
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script with which SHELL completes commands and options: bash, zsh or fish.

    Put `eval "$(ailab completion bash)"` in ~/.bashrc, the same for zsh in ~/.zshrc, or
    `ailab completion fish | source` in ~/.config/fish/config.fish.
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "ailab", "_AILAB_COMPLETE").source())
