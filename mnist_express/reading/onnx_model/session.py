"""Opens the bytes of an ONNX file, in such a way that no other file is read."""

from collections.abc import Iterator
from typing import Any

import onnxruntime

from mnist_express.errors import InputError, as_input_error


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    _check_self_contained(content)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised too, so they need not be logged
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was checked
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with as_input_error("ONNX Runtime cannot load it"):
        return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def _check_self_contained(content: bytes) -> None:
    """Any tensor may name a file to take its values from, also in a subgraph or a function."""
    import onnx  # slow to import

    not_onnx = "not an ONNX file, or a damaged one. Export the model to ONNX"
    with as_input_error(not_onnx):
        model = onnx.load_model_from_string(content)
    if not model.HasField("graph"):
        raise InputError(not_onnx)
    for message in _messages(model):
        if isinstance(message, onnx.TensorProto) and message.data_location == message.EXTERNAL:
            raise InputError(
                "its weights are in another file (external data), which is never read. Make one "
                'file of both with onnx.save(onnx.load("model.onnx"), "whole.onnx"), or pass '
                "external_data=False to torch.onnx.export"
            )


def _messages(message: Any) -> Iterator[Any]:
    """A protobuf message and all that are nested in it."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type is None:
            continue
        value = getattr(message, field.name)
        if hasattr(value, "DESCRIPTOR"):  # a single message, as opposed to a repeated field
            value = [value] if message.HasField(field.name) else []
        for nested in value:
            yield from _messages(nested)
