"""A transformer over the cards held and the hand's latest throws, as a model for `gin train`.

gin --import examples.transformer train examples/transformer.toml --out runs/transformer
gin --import examples.transformer eval runs/transformer
"""

from functools import partial

import torch
from torch import nn

import agents
import gin_env

AT = gin_env.observation_layout(1)
HELD, NO_CARD, TOOK_UPCARD = 11, 52, 53


def through(layer, tokens, wanted):
    """`layer(tokens)[:, :wanted]`, for less work: the other tokens are only looked at."""
    attention, seen = layer.self_attn, layer.norm1(tokens)
    inputs = seen[:, :wanted].contiguous(), seen, seen
    weights = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
    queries, keys, values = (
        each.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
        for each in map(nn.functional.linear, inputs, *weights)
    )
    shares = (queries * attention.head_dim**-0.5 @ keys.mT).softmax(3)
    out = tokens[:, :wanted] + attention.out_proj((shares @ values).transpose(1, 2).flatten(2))
    return out + layer.linear2(layer.linear1(layer.norm2(out)).relu_())


@agents.register_model("transformer")
class Transformer(nn.Module):
    def __init__(self, observation_size, width=32, layers=1, heads=2, turns=8):
        super().__init__()
        self.turns = turns
        self.rank, self.suit = nn.Embedding(13, width), nn.Embedding(5, width)  # Suit 4: no card.
        self.place = nn.Parameter(torch.randn(2 + turns, width))  # Held, the table, each turn ago.
        self.held, self.taken = nn.Linear(3, width), nn.Embedding(2, width)
        self.table = nn.Linear(10, width)
        layer = nn.TransformerEncoderLayer(
            width, heads, 2 * width, dropout=0, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        self.throw_or_knock, self.others = nn.Linear(width, 2), nn.Linear(width, 4)

    def forward(self, observation):
        part = {name: observation[:, at] for name, at in AT.items()}
        deck = (self.suit.weight[:, None] + self.rank.weight).flatten(0, 1)  # A row for each id.
        card = partial(nn.functional.embedding, weight=deck)
        # A token for each card held, with what throwing it would do to the deadwood.
        is_held, cards = part["hand"].topk(HELD)
        change = (part["deadwood_if_thrown"].gather(1, cards) - part["deadwood"]) / 5
        facts = torch.stack([change, change.sign(), part["drawn"].gather(1, cards)], dim=2)
        held = (card(cards) + self.held(facts)) * is_held[..., None] + self.place[0]
        # One for each of the latest throws, newest first, with whether the next player took it.
        turn = (part["throws"] > 0).sum(1, keepdim=True) - 1 - torch.arange(self.turns).to(cards)
        thrown = torch.where(turn < 0, NO_CARD, part["throws"].gather(1, turn.clamp(0)).long() - 1)
        taken = (part["draws"].gather(1, (turn + 1).clamp(0, 99)) == TOOK_UPCARD) & (turn >= 0)
        events = card(thrown) + self.taken(taken.long()) + self.place[2:]
        # And one for the upcard and the state of the game.
        numbers = [part["deadwood"] / 20, part["stock"] / 15, part["knock_limit"] / 10]
        numbers = torch.cat([*numbers, part["scores"] / 100, part["phase"]], dim=1)
        table = card(part["upcard"].argmax(1)) + self.table(numbers) + self.place[1]

        out = torch.cat([table[:, None], held, events], dim=1)
        for layer in self.encoder.layers:
            out = through(layer, out, 1 + HELD if layer is self.encoder.layers[-1] else None)
        by_card = self.throw_or_knock(out)[:, 1:].mT
        moves = by_card.new_zeros(len(out), 2, 52)
        moves = moves.scatter(2, cards[:, None].expand(-1, 2, -1), by_card)
        return torch.cat([moves.flatten(1), self.others(out[:, 0])], dim=1)
