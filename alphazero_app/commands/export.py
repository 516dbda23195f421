from argparse import Namespace

from alphazero_app.compressing import compress
from training.compression.onnx_export import export_onnx


def run(options: Namespace) -> int:
    return compress(options, export_onnx)
