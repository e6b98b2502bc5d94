"""From a torch module, or a Stable-Baselines3 model, to the bytes of an ONNX file."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn
from torch.distributions import Distribution

from agents.external.boundary import guarded
from agents.networks.adapter import first_decisions
from agents.networks.onnx_policy import INPUT, LOGITS, PRODUCER, VALUES
from gin_env.common.errors import InputError, brief
from gin_env.core.actions import ACTIONS
from gin_env.envs.observation import OBSERVATION_SIZE, observe

_WAY_ON = "Train it on the raw observation, or teach it to card-net with the objective imitate."


def export(model: Any, *, with_values: bool) -> bytes:
    """Leave out values that were never trained, since whoever reads the file would trust them."""
    module, forward = _policy_of(model)
    name = type(module).__name__
    if hasattr(module, "make_features"):
        raise InputError(f"{name} computes its features outside its graph. {_WAY_ON}")
    device = next((weights.device for weights in module.parameters()), None)
    example = torch.tensor(observe(*first_decisions()), dtype=torch.float32, device=device)
    graph = _Graph(module, forward, with_values=with_values)
    with _ready_to_trace(graph), torch.no_grad():
        with guarded(type(module).__module__, f"{name} failed on {list(example.shape)} floats"):
            outputs = graph(example)
        _check_shapes(name, outputs, len(example))
        with guarded(type(module).__module__, f"Torch cannot export {name} to ONNX"):
            program: Any = torch.onnx.export(
                graph,
                (example,),
                input_names=[INPUT],
                output_names=list(outputs),
                dynamic_shapes=[{0: "batch"}],
                dynamo=True,
                verbose=False,
            )
    if isinstance(program.model.graph.inputs[0].shape[0], int):
        raise InputError(f"{name} ties its graph to one size of batch. Use x.shape[0], not len(x).")
    ClearMetadataAndDocStringPass()(program.model)  # Torch notes the path of each line of source.
    program.model.producer_name, program.model.producer_version = PRODUCER, None
    return bytes(program.model_proto.SerializeToString())


class _Graph(nn.Module):
    """`forward` with only the outputs that an agent's file has."""

    def __init__(
        self, module: nn.Module, forward: Callable[[Tensor], Any], *, with_values: bool
    ) -> None:
        super().__init__()
        self.module, self._forward, self._with_values = module, forward, with_values

    def forward(self, observation: Tensor) -> dict[str, Any]:
        answer = self._forward(observation)
        if not isinstance(answer, Mapping):
            return {LOGITS: answer}
        outputs = {LOGITS: answer.get(LOGITS)}
        if VALUES in answer and self._with_values:
            outputs[VALUES] = answer[VALUES]
        return outputs


def _policy_of(model: Any) -> tuple[nn.Module, Callable[[Tensor], Any]]:
    """The module that holds the weights, and a function from observations to its outputs."""
    if hasattr(model, "get_vec_normalize_env"):
        if getattr(model.get_vec_normalize_env(), "norm_obs", False):
            raise InputError(f"VecNormalize scales this model's input outside its graph. {_WAY_ON}")
        model = model.policy
    if not isinstance(model, nn.Module):
        raise InputError(
            "to_onnx takes an agent's name, a torch module or a Stable-Baselines3 model, "
            f"not {brief(model)}."
        )
    sb3: Any = model
    if not hasattr(sb3, "observation_space"):
        return model, lambda observation: model(observation)
    if sb3.observation_space.shape != (OBSERVATION_SIZE,):
        raise InputError(f"This model reads features that are made outside its graph. {_WAY_ON}")
    if hasattr(sb3, "q_net"):
        return model, lambda observation: sb3.q_net(observation)
    return model, lambda observation: sb3.get_distribution(observation).distribution.logits


def _check_shapes(name: str, outputs: Mapping[str, object], rows: int) -> None:
    for key, output in outputs.items():
        if not isinstance(output, Tensor):
            found = f"a {type(output).__name__}"
        elif output.dtype != torch.float32 or output.shape != (rows, ACTIONS):
            found = f"{output.dtype} {list(output.shape)}"
        else:
            continue
        raise InputError(f"{name} gave {key} as {found}, not torch.float32 {[rows, ACTIONS]}.")


@contextlib.contextmanager
def _ready_to_trace(graph: nn.Module) -> Iterator[None]:
    """Use eval mode, and silence the exporter's notes about itself. All is put back afterwards."""
    modes = {module: module.training for module in graph.modules()}
    validates, logger = Distribution._validate_args, logging.getLogger("torch.onnx")
    level = logger.level
    graph.eval()
    logger.setLevel(logging.ERROR)
    Distribution.set_default_validate_args(False)  # Its checks branch on data, which no graph can.
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        Distribution.set_default_validate_args(validates)
        logger.setLevel(level)
        for module, mode in modes.items():
            module.training = mode
