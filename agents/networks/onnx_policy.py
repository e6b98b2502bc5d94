"""An ONNX file as a player. It needs no torch, and runs no code of the file's author."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from agents.external.boundary import AgentError
from agents.networks.policy import Policy, Prediction, masked_prediction
from gin_env.common.errors import InputError, brief
from gin_env.core.actions import ACTIONS
from gin_env.envs.observation import OBSERVATION_SIZE, Vector, observe
from gin_env.jit import Floats, Ints, Records

INPUT, LOGITS, VALUES = "observation", "logits", "values"
PRODUCER = "gin-rummy-lab"  # As the files that `to_onnx` writes name their producer.
_BATCH = 32  # Positions whose hidden layers stay in the processor's cache.
_EXPECTED = (
    f"An agent's file has the input {INPUT} float[batch, {OBSERVATION_SIZE}], and the output "
    f"{LOGITS} float[batch, {ACTIONS}], with or without {VALUES} of the same shape."
)


class OnnxPolicy(Policy):
    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name)
        self.path, self._session = path.resolve(), _open(path)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        self._outputs = sorted(each.name for each in outputs)
        if not (
            [each.name for each in inputs] == [INPUT]
            and self._outputs in ([LOGITS], [LOGITS, VALUES])
            and _has_rows_of(OBSERVATION_SIZE, inputs[0])
            and all(_has_rows_of(ACTIONS, each) for each in outputs)
        ):
            raise InputError(
                f"{_EXPECTED} {path} has the inputs {_listed(inputs)}, "
                f"and the outputs {_listed(outputs)}."
            )
        self.knows_values = VALUES in self._outputs

    def predict(self, sights: Records, tables: Ints) -> Prediction:
        # The runtime rounds a lone row otherwise, and a move must not depend on its batch.
        padded = np.append(tables, tables[-1]) if len(tables) % _BATCH == 1 else tables
        outputs = {k: v[: len(tables)] for k, v in self.run(observe(sights, padded)).items()}
        return masked_prediction(sights, tables, outputs[LOGITS], outputs.get(VALUES))

    def run(self, observations: Vector) -> dict[str, Floats]:
        """The file's own outputs, unmasked."""
        outputs = {
            name: np.empty((len(observations), ACTIONS), np.float32) for name in self._outputs
        }
        for start in range(0, len(observations), _BATCH):
            some = observations[start : start + _BATCH].astype(np.float32)
            try:
                answers = self._session.run(self._outputs, {INPUT: some})
            except Exception as error:  # The runtime's errors have no other class in common.
                raise self._fault(f"failed: {error}") from None
            for name, answer in zip(self._outputs, answers, strict=True):
                if answer.shape != (len(some), ACTIONS):
                    shapes = f"{list(answer.shape)}, not {[len(some), ACTIONS]}"
                    raise self._fault(f"gave {name} of shape {shapes}")
                if not answer.max() < np.inf:
                    raise self._fault(f"gave NaN or infinity in its {name}")
                outputs[name][start : start + _BATCH] = answer
        return outputs

    def _fault(self, problem: str) -> AgentError:
        return AgentError(f"{self.name} {problem}.", agent=self.name)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[str, Path]]:
        """A session cannot be pickled, so a worker opens the file again."""
        return OnnxPolicy, (self.name, self.path)


def _open(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The arena and the trainer already use a process a core.
    options.log_severity_level = 4  # An error is raised, so it need not be printed too.
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"{path} cannot be read as an ONNX model: {reason}") from None


def _has_rows_of(width: int, tensor: Any) -> bool:
    """A size that the file leaves open is given as a name or as None, and not as a number."""
    if tensor.type != "tensor(float)" or len(tensor.shape) != 2:
        return False
    rows, columns = tensor.shape
    return not isinstance(rows, int) and (columns == width or not isinstance(columns, int))


def _listed(tensors: Sequence[Any]) -> str:
    described = []
    for tensor in tensors[:8]:
        kind = tensor.type.removeprefix("tensor(").removesuffix(")")
        sizes = ", ".join(str(size) if isinstance(size, int) else "batch" for size in tensor.shape)
        described.append(f"{brief(tensor.name)} {kind}[{sizes}]")
    return ", ".join(described) or "(none)"
