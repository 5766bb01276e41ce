"""A network as the files of a transformers model, and as an ONNX file."""

import io
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import safetensors.torch
import torch
from onnx import helper, numpy_helper

from adaicl_core.small.model import INPUTS, Outputs, Rule
from adaicl_core.small.network import SmallNetwork
from adaicl_core.small.runner import ONNX_FILE

_OPSET = 17


def model_files(network: SmallNetwork, rule: Rule, labels: Sequence[str]) -> dict[str, bytes]:
    """Both keep the weights in 16 bits and compute in 32, so they give the same answers.

    Computing in 8 bits would be faster, but an answer would hang on the rest of its batch.
    """
    model, config = network.cpu().model, network.model.config
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: at for at, label in enumerate(labels)}
    config.problem_type = f"{'multi' if rule.allows_several else 'single'}_label_classification"
    config.architectures = [type(model).__name__]
    with tempfile.TemporaryDirectory() as folder:
        config.save_pretrained(folder)
        network.tokenizer.save_pretrained(folder)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    weights = {name: one.half() for name, one in model.state_dict().items()}
    return files | {
        "model.safetensors": safetensors.torch.save(weights, {"format": "pt"}),
        ONNX_FILE: _with_halved_weights(_graph(network)).SerializeToString(),
    }


def _graph(network: SmallNetwork) -> onnx.ModelProto:
    example, file = network.inputs(network.rows([("a",), ("a b", "c")])), io.BytesIO()
    sizes = {name: {0: "texts", 1: "tokens"} for name in INPUTS}
    # The tracing exporter takes a second. The newer one takes many, in which no other thread runs.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(example),
            file,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=Outputs._fields,
            dynamic_axes=sizes | {name: {0: "texts"} for name in Outputs._fields},
            opset_version=_OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def _with_halved_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """The runtime turns them back once, as it loads the file."""
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            name, halved = weight.name, numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(halved, f"{name}.float16"))
            cast = helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model
