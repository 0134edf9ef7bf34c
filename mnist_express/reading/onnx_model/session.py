"""Opens the bytes of an ONNX file, in such a way that no other file is read."""

import onnxruntime

from mnist_express.errors import as_input_error
from mnist_express.reading.onnx_model.external_data import self_contained


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised too, so they need not be logged
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as it was checked
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with as_input_error("ONNX Runtime cannot load it"):
        return onnxruntime.InferenceSession(
            self_contained(content, {}), options, providers=["CPUExecutionProvider"]
        )
