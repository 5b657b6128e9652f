"""`ros2 wrench VERB`: the same verbs, as an extension of ros2cli."""

import argparse

from ros2cli.command import CommandExtension

from wrench_tools.cli.main import main


class WrenchCommand(CommandExtension):  # type: ignore[misc]
    """Wrenches in any frame, and the joint torques they cause."""

    def add_arguments(self, parser: argparse.ArgumentParser, cli_name: str) -> None:
        # Every word, --help too, is for our own parser.
        parser.prefix_chars = "\0"
        parser.add_argument("words", nargs=argparse.REMAINDER)

    def main(self, *, parser: argparse.ArgumentParser, args: argparse.Namespace) -> int:
        return main(args.words, "ros2 wrench")
