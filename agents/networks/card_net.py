"""`card-net`: one plain network from the raw observation to every move's logit and value.

The mover has eleven cards to think about: the hand, with the upcard while there is a draw to make.
Each gets a vector, and the table gets one too. In each block the table hears from the cards, and
the cards from the table. A card's vector then scores throwing that card, and the table's scores the
other moves. The same weights read every card and every suit, so what is learned about one holds for
all.

A small network makes a card's first vector from its neighbours in the deck. A large one makes it
with `DeckReader`, which costs several times as much, and repays that in a long run.

In a tensor's shape the cards come before the batch, which makes sums over the cards fast.
"""

from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import embedding, one_hot

import gin_env
from agents.networks.registry import register_model

LAYOUT = gin_env.observation_layout()
HELD = 11
PLANES, FACTS, NUMBERS, ENDINGS = 9, 6, 36, 10  # The widths of the inputs that are made below.
STYLE = 16  # The width of the earlier hands' summary.

CARDS = torch.arange(52)  # A card's id is 13 * suit + rank.
POINTS = (CARDS % 13 + 1).clamp(max=10).float()
RANKS = torch.cat([one_hot(CARDS % 13, 13), POINTS[:, None] / 3 - 2], 1)  # [52, 14]
RUNS = [range(card, card + 3) for card in range(52) if card % 13 <= 10]
SETS = [cards for rank in range(13) for cards in combinations(range(rank, 52, 13), 3)]
MELDS = one_hot(torch.tensor([*RUNS, *SETS]), 52).sum(1).float()  # [96, 52]: those of three cards.


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


@register_model("card-net")
class CardNet(nn.Module):
    """`width` is that of a held card's vector, and `table` that of the table's. `deck` is the
    width of `DeckReader`, and `rounds` its depth. With no rounds, it is left out.
    """

    def __init__(
        self,
        observation_size: int = 877,
        width: int = 48,
        table: int = 48,
        blocks: int = 1,
        deck: int = 32,
        rounds: int = 0,
    ) -> None:
        super().__init__()
        if not all(2 <= each <= 4096 for each in (width, table, deck)):
            raise ValueError("width, table and deck are each from 2 to 4096.")
        if not all(0 <= each <= 64 for each in (blocks, rounds)):
            raise ValueError("blocks and rounds are each from 0 to 64.")
        self.past = mlp(ENDINGS, STYLE, STYLE)
        self.table = mlp(NUMBERS + STYLE, table, table)
        self.reader = DeckReader(table, deck, rounds) if rounds else None
        self.card = nn.Linear((deck if rounds else 6 * PLANES) + FACTS + 14, width, bias=False)
        self.blocks = nn.ModuleList(Block(table, width) for _ in range(blocks))
        self.card_head = nn.Linear(width, 2)
        self.table_head = mlp(table + 2 * width, table, 7)
        # It starts out reluctant to knock. One that learns to knock at once is slow to find that
        # waiting for gin or an undercut pays more.
        self.card_head.bias.data[1] -= 1

    def forward(self, observation: Tensor) -> dict[str, Tensor]:
        """From [batch, 877] to "logits" and "values", both [batch, 108] and unmasked."""
        part = {name: observation[:, place] for name, place in LAYOUT.items()}
        drawing = part["phase"][:, :2].sum(1, keepdim=True)
        held = part["hand"] + drawing * part["upcard"]
        newest = part["drawn"] + drawing * part["upcard"]
        ids = (held + newest - CARDS.to(held) / 100).topk(HELD).indices  # The newest comes first.

        endings, were_played = describe_earlier_hands(part)
        style = (self.past(endings) * were_played).sum(1) / 2
        planes, facts = describe_deck(part, held), describe_throws(part, ids, drawing)
        table = self.table(torch.cat([describe_table(part, planes), style], 1))

        deck = torch.stack(list(planes.values())).permute(2, 1, 0).to(table.dtype).contiguous()
        outputs = {}
        if self.reader:
            deck, table = self.reader(deck, table)
            read = pick(deck, ids.T)
            outputs["guesses"] = self.reader.guess(deck).permute(2, 1, 0)
            outputs["asked"] = torch.stack([planes["unseen"], held])
        else:
            read = around(deck, ids.T)
        inputs = [read, facts.to(deck), embedding(ids.T, RANKS.to(deck))]
        cards = self.card(torch.cat(inputs, 2)).relu()  # [11, batch, width]
        for block in self.blocks:
            cards, table = block(cards, table)

        by_card = self.card_head(cards).float().permute(1, 2, 0)  # To discard, and to knock.
        throws = torch.zeros_like(held)[:, None].repeat(1, 2, 1)
        throws = throws.scatter(2, ids[:, None].expand_as(by_card), by_card)
        overall = self.table_head(torch.cat([table, cards.sum(0) / HELD, cards[0]], 1)).float()
        others, chance, stakes, outputs["knocks_at_once"] = overall.split([4, 1, 1, 1], 1)
        # To take the upcard is as good as the best throw after it, and to leave it is to throw it.
        leave, take = by_card[:, 0, :1], by_card[:, 0, 1:].amax(1, keepdim=True)
        best_knock = by_card[:, 1].amax(1, keepdim=True)
        others = others + torch.cat([take, leave, leave, best_knock], 1)
        logits = 3 * torch.cat([throws.flatten(1), others], 1)
        # The values rank the moves as the logits do, so an objective that trains one trains both.
        values = (chance + 0.02 * stakes.exp() * logits).sigmoid()
        return {"logits": logits, "values": values, **outputs}

    def extra_losses(
        self, outputs: dict[str, Tensor], truth: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """A large network also learns to guess about the opponent: which unseen cards he holds,
        which of ours he could meld, and whether he knocks as soon as he can.
        """
        if not self.reader:
            return {}
        theirs = truth["opponent_hand"]
        melds = MELDS.to(theirs)
        wanted = ((theirs @ melds.T == 2).float() @ melds).clamp(max=1)
        guesses, answers = outputs["guesses"].float(), torch.stack([theirs, wanted])
        knocker = outputs["knocks_at_once"][:, 0]
        return {
            "guesses": 4 * cross_entropy(guesses, answers, outputs["asked"]),
            "knocks_at_once": 0.2 * cross_entropy(knocker, truth["knocks_at_once"]),
        }


class Block(nn.Module):
    def __init__(self, table: int, width: int) -> None:
        super().__init__()
        self.to_table = mlp(table + width, table, table)
        self.to_cards = nn.Linear(table, width)
        self.card = nn.Linear(width, width, bias=False)

    def forward(self, cards: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        table = table + self.to_table(torch.cat([table, cards.sum(0) / 5], 1))
        return cards + (self.card(cards) + self.to_cards(table)).relu_(), table


class DeckReader(nn.Module):
    """A graph network that passes messages between all 52 cards, through the melds that they share.

    So it can work out what a hand may become, and what the opponent may be collecting.
    """

    def __init__(self, table: int, width: int, rounds: int) -> None:
        super().__init__()
        self.card = nn.Linear(PLANES + 14, width, bias=False)
        self.to_cards = nn.Linear(table, width)
        self.runs = nn.ModuleList(ThroughMelds(MELDS[: len(RUNS)], width) for _ in range(rounds))
        self.sets = nn.ModuleList(ThroughMelds(MELDS[len(RUNS) :], width) for _ in range(rounds))
        self.to_table = nn.Linear(width, table)
        self.guess = nn.Linear(width, 2)

    def forward(self, deck: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        ranks = RANKS.to(deck)[:, None].expand(-1, deck.shape[1], -1)
        deck = self.card(torch.cat([deck, ranks], 2)).add_(self.to_cards(table))
        for runs, sets in zip(self.runs, self.sets, strict=True):
            deck = (runs(deck) + deck).add_(sets(deck)).relu_()  # [52, batch, width]
        return deck, table + self.to_table(deck.sum(0) / 26)


class ThroughMelds(nn.Module):
    """Each meld hears from its three cards, and each card then hears from its melds."""

    def __init__(self, melds: Tensor, width: int) -> None:
        super().__init__()
        self.melds = melds
        self.to_melds = nn.Linear(width, width // 2)
        self.to_cards = nn.Linear(width // 2, width, bias=False)

    def forward(self, deck: Tensor) -> Tensor:
        sent = self.to_melds(deck)
        melds = self.melds.to(sent)
        heard = (melds.T / 3) @ (melds @ sent.flatten(1)).relu_()
        change: Tensor = self.to_cards(heard.view_as(sent))
        return change


def describe_deck(part: dict[str, Tensor], held: Tensor) -> dict[str, Tensor]:
    """What is known of each card in the deck, as planes of [batch, 52]."""
    melds = MELDS.to(held)
    unseen = 1 - part["hand"] - part["pile"] - part["opponent_holds"]
    held_in_meld, unseen_in_meld = held @ melds.T, unseen @ melds.T
    loose = held * (1 - (held_in_meld - 2).relu() @ melds).relu()
    # The melds that lack one card, which is unseen: that card is an "out".
    one_short = (held_in_meld - 1).relu() * unseen_in_meld
    loose_one_short = (loose @ melds.T - 1).relu() * unseen_in_meld

    throws = part["throws"].long()  # By turn: the card's id + 1, or 0 after the last turn.
    turns_ago = (throws > 0).sum(1, keepdim=True) - torch.arange(100).to(held)
    lately = held.new_zeros(held.shape[0], 55).scatter_add(1, throws, 4 / (3 + turns_ago.abs()))
    return {
        "held": held,
        "loose": loose,
        "unseen": unseen,
        "outs": (one_short @ melds).float().clamp(max=3) * 0.7,
        "loose_outs": (loose_one_short @ melds).float(),
        "theirs": part["opponent_holds"],
        "passed": part["opponent_passed"],
        "threw": part["opponent_threw"],
        "threw_lately": part["opponent_threw"] * lately[:, 1:53],
    }


def describe_throws(part: dict[str, Tensor], ids: Tensor, drawing: Tensor) -> Tensor:
    """[11, batch, FACTS]: the deadwood that each throw leaves, which is known only after a draw."""
    left, throwing = part["deadwood_if_thrown"].gather(1, ids), 1 - drawing
    over_the_best = left - left.amin(1, keepdim=True)
    unmelded = left + POINTS.to(left)[ids] - part["deadwood"]  # The points of the meld it breaks.
    facts = [
        (over_the_best / 7).clamp(max=4),
        (over_the_best == 0) * throwing,
        unmelded.clamp(0, 10) / 5 * throwing,
        (left <= part["knock_limit"]) * throwing,
        (left == 0) * throwing,
        (part["drawn"] + drawing * part["upcard"]).gather(1, ids),
    ]
    return torch.stack(facts).permute(2, 1, 0)


def describe_table(part: dict[str, Tensor], planes: dict[str, Tensor]) -> Tensor:
    """[batch, NUMBERS], each scaled to about one."""
    stock, rules, won = part["stock"], part["rules"], part["hands_won"]
    points = POINTS.to(stock)
    target, line_bonus, spades_double = rules[:, 8:9], rules[:, 10:11], part["later_rules"][:, :1]
    needed = target - part["scores"]
    if_thrown = part["deadwood_if_thrown"].where(part["hand"] * part["phase"][:, 2:3] > 0, 110)
    deadwood = part["deadwood"].minimum(if_thrown.amin(1, keepdim=True))  # Of the best ten cards.
    totals = [
        planes["loose"] / 2,
        planes["loose"] * points / 15,
        planes["theirs"] / 2,
        planes["theirs"] * points / 12,
        planes["threw"] * points / 40,
        planes["threw_lately"] * (10 - points) / 8,  # A hand that throws low cards is nearly done.
    ]
    numbers = [
        part["phase"][:, :3],
        part["i_dealt"],
        stock / 10 - 2,
        (1 - stock / 6).relu() * 3,
        stock % 2 - 0.5,  # Who will have the last turn.
        deadwood / 20 - 1,
        (deadwood / 5).clamp(max=3) - 2,
        needed.clamp(max=150) / 40 - 1.5,
        (1 - needed / 30).relu() * 2,
        ((won[:, :1] - won[:, 1:]) * line_bonus / 75).clamp(-3, 3),
        part["knock_limit"] / 5 - 2,
        spades_double * (part["first_upcard"] < 13),
        rules.log1p() / 2 - 1,
        *(plane.sum(1, keepdim=True) - 1 for plane in totals),
    ]
    return torch.cat(numbers, 1)


def describe_earlier_hands(part: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """[batch, 8, ENDINGS], which shows whether the opponent knocks early, and which rows count."""
    outcome, winner, counts = part["earlier_hands"].unflatten(1, (8, 6)).split([1, 1, 4], 2)
    kinds = torch.arange(1, 5).to(outcome)
    endings = [2.0 * (outcome == kinds), 2.0 * (winner == kinds[:2]), counts.log1p() - 2]
    return torch.cat(endings, 2), outcome > 0


def around(deck: Tensor, ids: Tensor) -> Tensor:
    """[11, batch, 6 * PLANES]: each card, two to each side in its suit, and its rank's sum."""
    off_the_end, by_rank = torch.zeros_like(deck[:1]), deck.unflatten(0, (4, 13)).sum(0)
    steps, rank = torch.arange(-2, 3), CARDS[:, None] % 13
    in_suit = (CARDS[:, None] + steps).where((rank + steps >= 0) & (rank + steps < 13), 52)
    rows = embedding(ids, torch.cat([in_suit, 53 + rank], 1).to(ids))
    return pick(torch.cat([deck, off_the_end, by_rank]), rows)


def pick(deck: Tensor, ids: Tensor) -> Tensor:
    """`deck[ids[card, row], row]`, for one id or several, and faster than that indexing is."""
    batch = deck.shape[1]
    rows = ids.reshape(HELD, batch, -1) * batch + torch.arange(batch, device=ids.device)[:, None]
    return deck.flatten(0, 1).index_select(0, rows.flatten()).view(HELD, batch, -1)
