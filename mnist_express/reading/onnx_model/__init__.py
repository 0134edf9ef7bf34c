"""A user's own digit classifier, from an ONNX file."""

from mnist_express.reading.onnx_model.model import OnnxModel

__all__ = ["OnnxModel"]
