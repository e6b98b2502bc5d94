"""A user's `nn.Module` as a model: the contract of docs/models.md, behind the boundary."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.neural.model import Model, Notebook, Review
from agents.neural.plain_inputs import SUMMARY_SIZE, first_decisions, legal_actions, summarise
from agents.neural.policy import IMPOSSIBLE, Weighing
from agents.outside.boundary import AgentError, guarded
from gin_env.core.actions import ACTIONS, NO_ACTION
from gin_env.envs.layout import SIZES
from gin_env.envs.observation import observe
from gin_env.jit import Floats, Ints, Records

OBSERVATION_VERSION = 1
OBSERVATION_SIZE = SIZES[OBSERVATION_VERSION]
_BATCH = 1024  # The most rows that a model is given at once, outside an update.


class Inputs(NamedTuple):
    features: NDArray[Any]
    actions: Ints  # The legal ones, then NO_ACTION.


class Plain(Model):
    position_size = SUMMARY_SIZE

    def __init__(self, name: str, module: nn.Module) -> None:
        super().__init__()
        self.name, self.module = name, module
        if not isinstance(module, nn.Module):
            raise self._fault(f"is a {type(module).__name__}, not a torch.nn.Module")
        with self.answering_for("eval"):
            self.eval()
        trial = self.weigh(self.read(*first_decisions()))  # It also gives lazy layers their shape.
        self.gives_win_chance = trial.win_logits is not None
        self._check_weights()

    def answering_for(self, task: str) -> AbstractContextManager[None]:
        return guarded(self.name, f"The model {self.name!r} failed in {task}")

    def read(self, sights: Records, tables: Ints) -> Inputs:
        features: NDArray[Any] = observe(sights, tables, OBSERVATION_VERSION)
        module: Any = self.module
        if hasattr(module, "make_features"):
            with self.answering_for("make_features"):
                features = np.asarray(module.make_features(features))
            if features.shape[:1] != tables.shape or features.dtype.kind not in "biuf":
                found = f"{features.dtype} {list(features.shape)} for {len(tables)} observations"
                raise self._fault(f"should make a row of numbers for each, but made {found}")
        return Inputs(features, legal_actions(sights, tables))

    @torch.no_grad()  # What a module kept from inference mode would be of no use in an update.
    def weigh(self, features: Inputs) -> Weighing:
        batches = (slice(at, at + _BATCH) for at in range(0, len(features.actions), _BATCH))
        parts = [self(Inputs(features.features[rows], features.actions[rows])) for rows in batches]
        wins = [outputs["win_logit"] for _, outputs in parts if "win_logit" in outputs]
        return Weighing(
            torch.cat([log_probs for log_probs, _ in parts], dim=1).cpu().numpy().T,
            features.actions,
            torch.cat(wins).cpu().numpy() if wins else None,
        )

    def forward(self, inputs: Inputs) -> tuple[Tensor, dict[str, Tensor]]:
        """Log-probabilities [choices, rows], and all that the module returned."""
        features, size = (
            self.tensor(inputs.features.astype(np.float32, copy=False)),
            len(inputs.actions),
        )
        with self.answering_for("forward"):
            answer = self.module(features)
        outputs = dict(answer) if isinstance(answer, Mapping) else {"logits": answer}
        logits = self.checked("logits", outputs.get("logits"), (size, ACTIONS))
        if "win_logit" in outputs:
            outputs["win_logit"] = self.checked("win_logit", outputs["win_logit"], (size,))
        actions = self.tensor(inputs.actions)
        # A legal move stays above the unused places, even if the module gives it minus infinity.
        legal = logits.gather(1, actions.clamp(min=0)).clamp(min=IMPOSSIBLE / 10)
        # The choices go down and the rows across, as torch is slow along a short last dimension.
        return legal.masked_fill(actions == NO_ACTION, IMPOSSIBLE).T.log_softmax(0), outputs

    def checked(self, what: str, value: object, *shapes: tuple[int, ...]) -> Tensor:
        if not (isinstance(value, Tensor) and value.is_floating_point() and value.shape in shapes):
            is_a_tensor = isinstance(value, Tensor)
            found = f"{value.dtype} {list(value.shape)}" if is_a_tensor else type(value).__name__  # type: ignore[attr-defined]
            raise self._fault(f"gave {what} as {found}, not floats of shape {list(shapes[0])}")
        greatest = (value if what == "logits" else value.abs()).detach().max()
        if not greatest < torch.inf:
            raise self._fault(f"gave {'NaN' if greatest.isnan() else 'infinity'} in its {what}")
        return value.float()

    def notebook(self, rows: int) -> Notebook:
        return _Notebook(self)

    def _check_weights(self) -> None:
        for name, each in self.module.named_parameters():
            if each.requires_grad and each.dtype != torch.float32:
                raise self._fault(f"has {each.dtype} in {name}. Only float32 can be trained")
        with self.answering_for("state_dict, which must hold tensors of NumPy's types"):
            for tensor in self.module.state_dict().values():
                tensor.numpy()

    def _fault(self, problem: str) -> AgentError:
        return AgentError(f"The model {self.name!r} {problem}.", agent=self.name)


class _Notebook(Notebook):
    def __init__(self, model: Plain) -> None:
        self._model, self._rows = model, 0
        self._columns: dict[str, NDArray[Any]] = {}

    def clear(self) -> None:
        self._rows = 0

    def read(self, sights: Records, tables: Ints, their_hands: Ints, key: int) -> Inputs:
        inputs = self._model.read(sights, tables)
        with self._model.answering_for("make_features, whose rows must all have one shape"):
            self._keep("features", inputs.features)
        self._keep("actions", inputs.actions)
        self._keep("positions", summarise(sights, tables))
        self._keep("their_hands", their_hands)
        self._rows += len(tables)
        return inputs

    def _keep(self, name: str, rows: NDArray[Any]) -> None:
        column, end = self._columns.get(name, rows[:0]), self._rows + len(rows)
        if len(column) < end:
            grown = np.empty((2 * end, *column.shape[1:]), column.dtype)
            grown[: self._rows] = column[: self._rows]
            column = self._columns[name] = grown
        column[self._rows : end] = rows

    def positions(self) -> Floats:
        return self._columns["positions"][: self._rows]

    def review(self, rows: Ints, rewards: Floats) -> Review:
        model, losses = self._model, {}
        module: Any = model.module
        inputs = Inputs(*(self._columns[name].take(rows, axis=0) for name in Inputs._fields))
        log_probs, outputs = model(inputs)
        if hasattr(module, "extra_losses"):
            cards = self._columns["their_hands"][rows, None] >> np.arange(52) & 1
            truth = {"opponent_hand": model.tensor(cards).float(), "reward": model.tensor(rewards)}
            with model.answering_for("extra_losses"):
                terms = list(module.extra_losses(outputs, truth).items())
            for name, term in terms:
                checked = model.checked(f"loss {name!r}", term, (len(rows),), ())
                losses[f"loss/model/{name}"] = checked.expand(len(rows))
        return Review(log_probs.T, outputs.get("win_logit"), losses)
