"""Joins an ONNX file and the files that hold its weights. It opens no path itself."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from posixpath import normpath
from typing import Any

from mnist_express.errors import InputError, as_input_error, prefix_error

_NOT_ONNX = "not an ONNX file, or a damaged one. Export the model to ONNX"


def self_contained(content: bytes, beside: Mapping[str, Callable[[], bytes]]) -> bytes:
    """The model with all its weights inside, taken from the files `beside` it, by their names."""
    import onnx  # slow to import

    @cache
    def read(name: str) -> bytes:
        if name not in beside:
            raise InputError(
                f"its weights are in the file {name[:100]!r} (external data), which is not with "
                "it. Keep both in one folder, or upload both"
            )
        with prefix_error(name):
            return beside[name]()

    with as_input_error(_NOT_ONNX):
        model = onnx.load_model_from_string(content)
        if not model.HasField("graph"):
            raise InputError(_NOT_ONNX)
        # Any tensor may name a file, also in a subgraph or a function.
        tensors = (own for own in _messages(model) if isinstance(own, onnx.TensorProto))
        external = [tensor for tensor in tensors if tensor.data_location == tensor.EXTERNAL]
        for tensor in external:
            _embed(tensor, read)
    with as_input_error("it cannot be stored as one file"):
        return model.SerializeToString() if external else content


def _embed(tensor: Any, read: Callable[[str], bytes]) -> None:
    where = {entry.key: entry.value for entry in tensor.external_data}
    file, start = read(normpath(where["location"])), int(where.get("offset", 0))
    end = start + int(where["length"]) if "length" in where else len(file)
    if not 0 <= start <= end <= len(file):
        raise InputError(f"its weights file {where['location']!r} is cut short, or another model's")
    tensor.raw_data = file[start:end]
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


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
