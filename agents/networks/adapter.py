"""Makes a `Model` of any `nn.Module` that keeps to the contract of docs/models.md.

The module may be a user's, so every call to it is guarded and every output is checked.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.external.boundary import AgentError, guarded
from agents.networks.model import Buffer, Model, Outputs, as_planes
from agents.networks.policy import IMPOSSIBLE, Prediction
from gin_env.core.actions import ACTIONS
from gin_env.core.cards import count
from gin_env.core.engine import DISCARDING, OFFERING, new_games, start_game
from gin_env.core.rules import Rules
from gin_env.core.sight import SIGHT, Sight, look
from gin_env.envs.observation import action_masks, observe
from gin_env.jit import Floats, Ints, Records, kernel

SUMMARY_SIZE = 16
_SIZE_STEP = 64
_BATCH = 1024  # The most rows that a model is given at once, outside an update.
_IDS = np.arange(ACTIONS)


class Inputs(NamedTuple):
    features: NDArray[Any]
    legal: NDArray[np.bool_]  # By action id.


class ModuleAdapter(Model):
    position_size = SUMMARY_SIZE

    def __init__(self, name: str, module: nn.Module) -> None:
        super().__init__()
        self.name, self.module = name, module
        if not isinstance(module, nn.Module):
            raise self._fault(f"is a {type(module).__name__}, not a torch.nn.Module")
        with self.answering_for("eval"):
            self.eval()
        # A first call shows which outputs it has, and gives lazy layers their shape.
        trial = self.predict(self.read(*first_decisions()))
        self.gives_win_chance = trial.win_logits is not None
        self.gives_values = trial.values is not None
        self._check_weights()

    def answering_for(self, task: str) -> AbstractContextManager[None]:
        return guarded(self.name, f"The model {self.name!r} failed in {task}")

    def read(self, sights: Records, tables: Ints) -> Inputs:
        features: NDArray[Any] = observe(sights, tables)
        module: Any = self.module
        if hasattr(module, "make_features"):
            with self.answering_for("make_features"):
                features = np.asarray(module.make_features(features))
            if features.shape[:1] != tables.shape or features.dtype.kind not in "biuf":
                found = f"{features.dtype} {list(features.shape)} for {len(tables)} observations"
                raise self._fault(f"should make a row of numbers for each, but made {found}")
        return Inputs(features, action_masks(sights, tables).view(np.bool_))

    @torch.no_grad()  # What a module kept from inference mode would be of no use in an update.
    def predict(self, features: Inputs) -> Prediction:
        batches = (slice(at, at + _BATCH) for at in range(0, len(features.legal), _BATCH))
        parts = [self(Inputs(features.features[rows], features.legal[rows])) for rows in batches]

        def joined(name: str) -> Any:
            found = [outputs[name] for outputs in parts if name in outputs]
            return torch.cat(found).cpu().numpy() if found else None

        actions = np.broadcast_to(_IDS, features.legal.shape)
        return Prediction(joined("log_probs"), actions, joined("win_logit"), joined("values"))

    def explore(self, features: Inputs) -> Prediction:
        if not self.in_bfloat16:
            return self.predict(features)
        # Torch compiles bfloat16 code for each size of batch, so the sizes are rounded up.
        size = len(features.legal)
        rows = np.arange(size + -size % _SIZE_STEP).clip(max=size - 1)
        with torch.autocast(self.device.type, torch.bfloat16):
            padded = self.predict(Inputs(features.features[rows], features.legal[rows]))
        return Prediction(padded.log_probs[:size], padded.actions[:size])

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        """All that the module returned, and "log_probs"."""
        size = len(inputs.legal)
        features = self.tensor(inputs.features.astype(np.float32, copy=False))
        halved = self.in_bfloat16 and self.training
        precision = torch.autocast(self.device.type, torch.bfloat16) if halved else nullcontext()
        with self.answering_for("forward"), precision:
            answer = self.module(features)
        outputs = dict(answer) if isinstance(answer, Mapping) else {"logits": answer}
        logits = self.checked("logits", outputs.get("logits"), (size, ACTIONS))
        for name, shape in (("win_logit", (size,)), ("values", (size, ACTIONS))):
            if name in outputs:
                outputs[name] = self.checked(name, outputs[name], shape)
        # A legal move stays above the rest, even if the module gives it minus infinity.
        logits = logits.clamp(min=IMPOSSIBLE / 10).where(self.tensor(inputs.legal), IMPOSSIBLE)
        return outputs | {"log_probs": logits.log_softmax(1)}

    def output_layers(self) -> list[nn.Module]:
        """Found by following the gradient back from the outputs, to the first that it meets."""
        makers: dict[Any, nn.Module] = {}  # By the node that each adds to the graph.

        def note(layer: nn.Module, _inputs: object, output: Tensor) -> None:
            makers[output.grad_fn] = layer
            if output._base is not None:  # A change in place would leave out the view's node.
                makers[output._base.grad_fn] = layer

        with ExitStack() as stack, torch.enable_grad():
            for layer in self.module.modules():
                if isinstance(layer, nn.Linear):
                    stack.enter_context(layer.register_forward_hook(note))
            outputs = self(self.read(*first_decisions())).values()
        waiting, seen = [each.grad_fn for each in outputs if isinstance(each, Tensor)], set()
        while waiting:
            if (node := waiting.pop()) is not None and node not in seen:
                seen.add(node)
                waiting += [] if node in makers else [each for each, _ in node.next_functions]
        return [makers[node] for node in seen & makers.keys()]

    def checked(self, what: str, value: object, *shapes: tuple[int, ...]) -> Tensor:
        if not (isinstance(value, Tensor) and value.is_floating_point() and value.shape in shapes):
            is_a_tensor = isinstance(value, Tensor)
            found = f"{value.dtype} {list(value.shape)}" if is_a_tensor else type(value).__name__  # type: ignore[attr-defined]
            raise self._fault(f"gave {what} as {found}, not floats of shape {list(shapes[0])}")
        greatest = (value if what == "logits" else value.abs()).detach().max()
        if not greatest < torch.inf:
            raise self._fault(f"gave {'NaN' if greatest.isnan() else 'infinity'} in its {what}")
        return value.float()

    def buffer(self, rows: int) -> Buffer:
        return _Buffer(self)

    def _check_weights(self) -> None:
        for name, each in self.module.named_parameters():
            if each.requires_grad and each.dtype != torch.float32:
                raise self._fault(f"has {each.dtype} in {name}. Only float32 can be trained")
        with self.answering_for("state_dict, which must hold tensors of NumPy's types"):
            for tensor in self.module.state_dict().values():
                tensor.numpy()

    def _fault(self, problem: str) -> AgentError:
        return AgentError(f"The model {self.name!r} {problem}.", agent=self.name)


class _Buffer(Buffer):
    def __init__(self, model: ModuleAdapter) -> None:
        self._model, self._rows = model, 0
        self._columns: dict[str, NDArray[Any]] = {}

    def clear(self) -> None:
        self._rows = 0

    def add(self, sights: Records, tables: Ints, their_hands: Ints, key: int) -> Inputs:
        inputs = self._model.read(sights, tables)
        with self._model.answering_for("make_features, whose rows must all have one shape"):
            self._keep("features", inputs.features)
        self._keep("legal", inputs.legal)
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

    def forward(self, rows: Ints, truth: Mapping[str, Floats]) -> Outputs:
        model, losses = self._model, {}
        module: Any = model.module
        inputs = Inputs(*(self._columns[name].take(rows, axis=0) for name in Inputs._fields))
        outputs = model(inputs)
        if hasattr(module, "extra_losses"):
            cards = as_planes(self._columns["their_hands"][rows])
            told = {name: model.tensor(x) for name, x in {"opponent_hand": cards, **truth}.items()}
            with model.answering_for("extra_losses"):
                terms = list(module.extra_losses(outputs, told).items())
            for name, term in terms:
                checked = model.checked(f"loss {name!r}", term, (len(rows),), ())
                losses[f"loss/model/{name}"] = checked.expand(len(rows))
        return Outputs(outputs, losses)


def summarise(sights: Records, tables: Ints) -> Floats:
    """[tables, SUMMARY_SIZE]: the stage of the hand, the rules and the score, for the critic."""
    rows = np.empty((len(tables), SUMMARY_SIZE), np.float32)
    _summarise(sights, tables, rows)
    return rows


def first_decisions(size: int = 3) -> tuple[Records, Ints]:
    """Sights of newly dealt games, and their tables."""
    games, sights = new_games(size, Rules()), np.zeros(size, SIGHT)
    _deal(games, sights)
    return sights, np.arange(size)


@kernel
def _deal(games: Records, sights: Records) -> None:
    for table in range(len(games)):
        start_game(games[table], table)
        look(games[table], games[table].mover, sights[table])


@kernel
def _summarise(sights: Records, tables: Ints, rows: Floats) -> None:
    for row in range(len(tables)):
        sight: Sight = sights[tables[row]]
        rules, stock = sight.rules, sight.stock
        need, they_need = rules.target - sight.scores[0], rules.target - sight.scores[1]
        # fmt: off
        summary = (
            1.0 * (sight.phase != DISCARDING), 1.0 * (sight.phase == OFFERING), 1.0 * sight.i_dealt,
            stock / 10 - 2, max(10 - stock, 0) / 4, 1.0 * (stock <= 3), count(sight.they_hold) / 2,
            sight.knock_limit / 5 - 2, min(rules.gin_bonus, 40) / 15 - 1.6,
            min(rules.undercut_bonus, 40) / 15 - 1.6,
            min(need, 100) / 40 - 1.5, min(they_need, 100) / 40 - 1.5,
            max(40 - need, 0) / 20, max(40 - they_need, 0) / 20,
            max(15 - need, 0) / 8, max(15 - they_need, 0) / 8,
        )
        # fmt: on
        for place in range(SUMMARY_SIZE):
            rows[row, place] = summary[place]
