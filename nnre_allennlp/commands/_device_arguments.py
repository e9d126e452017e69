"""The option that chooses the device to predict on."""

import argparse


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--cuda-device` to `parser`."""
    parser.add_argument(
        "--cuda-device",
        type=int,
        metavar="N",
        help="a GPU's index, or -1 for the CPU (default: a GPU if there is one)",
    )
