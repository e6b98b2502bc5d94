"""Positions, score cards, hints and rules as lines of text. No mark depends on colour alone."""

from collections.abc import Collection, Iterable, Sequence

from rich.table import Column
from rich.table import Table as Grid

from gin_app.session import Hint, Position
from gin_app.session.folder import ListedGame, Standing
from gin_app.terminal.prices import draw_options
from gin_app.terminal.screen import WIDTH, Screen
from gin_app.text.choices import Choice, Odds
from gin_app.text.hands import Hand
from gin_app.text.names import YOU
from gin_app.text.opponents import by_rating
from gin_app.text.prompts import Way, Ways
from gin_app.text.rulebook import Lesson, house_rules, preset_title, rules_summary
from gin_app.text.scorecards import GameCard, ScoreCard
from gin_app.text.words import pretty
from gin_env.core.results import ShownHand
from gin_env.core.rules import PRESETS
from gin_env.records.model import UNCOUNTED

LABEL = 9  # The width of the names to the left of a row of cards.
NO_OTHER_GAME = "You have no other unfinished game."
_KEYS = {"take": "t", "draw": "d", "pass": "p", "big_gin": "b", "done": "n"}


def cards(names: Iterable[str], marked: Collection[str | None] = ()) -> str:
    return " ".join(f"{pretty(name)}*" if name in marked else pretty(name) for name in names)


def hand_text(hand: Hand | ShownHand, marked: Collection[str | None] = ()) -> str:
    text = _laid_out(hand, marked)
    return text if hand.deadwood == UNCOUNTED else f"{text}  ({hand.deadwood} deadwood)"


def _laid_out(hand: Hand | ShownHand | Way, marked: Collection[str | None]) -> str:
    groups = [*(f"[{cards(meld, marked)}]" for meld in hand.melds), cards(hand.loose, marked)]
    return " ".join(groups).strip()


def draw_ways(screen: Screen, ways: Ways) -> None:
    screen.say(ways.text, "bold yellow")
    for number, way in enumerate(ways.ways, start=1):
        screen.say(f"[{number}] {way.label}", "cyan")
        screen.say(f"    {_laid_out(way, [ways.card])}")
    screen.say("[Enter] Go back", "cyan")


def row(screen: Screen, label: str, words: str) -> None:
    if len(label) > LABEL:  # A long name gets its own line, which leaves room for the cards.
        screen.say(label)
        label = ""
    screen.say(f"{label:{LABEL}} {words}")


def draw_position(
    screen: Screen, position: Position, *, offer_last_game: bool = False, verdict: str | None = None
) -> None:
    settings, (mine, theirs) = position.settings, position.scores
    score = f"{YOU} {mine}, {position.opponent} {theirs}, to {settings.target}"
    title = "Single hand" if settings.single_hands else f"Hand {position.hand_number}: {score}"
    screen.rule(title if position.counts else f"{title} (not counted)")
    screen.say(f"{position.rules}.", "dim")
    if position.score_card:
        _draw_ending(screen, position, position.score_card)
        if verdict:
            screen.say(verdict)
        onward = "New game" if position.game_card else "Next hand"
        screen.say(f"[n] {onward}  [r] Review  [q] Quit  [?] Help", "cyan")
        return
    draw_cards_in_play(screen, position)
    offers = moves_offered(position)
    if position.layoffs_save:
        offers.append("[a] Lay off all")
    if position.can_undo:
        offers.append("[u] Undo")
    offers += ["[h] Hint", "[?] Help"]
    if offer_last_game:
        offers.append("[last] Last game")
    screen.say(packed(offers), "cyan")


def draw_cards_in_play(screen: Screen, position: Position) -> None:
    screen.say(position.news)
    for odds in filter(None, position.revealed.decisions if position.revealed else ()):
        screen.say(f"  How often it plays each: {odds_text(odds)}")
    if position.knock:
        row(screen, position.opponent, hand_text(position.knock.hand))
    else:
        if position.revealed:
            row(screen, position.opponent, hand_text(position.revealed.hand))
        limit = f"knock with {position.knock_limit} or less" if position.knock_limit else "gin only"
        if position.doubled:
            limit += ", scores double"
        top = cards(position.pile[-1:]) or "empty"
        row(screen, "Pile", f"{top}   stock {position.stock}, {limit}")
    fitting = [choice.card for choice in position.choices if choice.kind == "layoff"]
    row(screen, "Your hand", hand_text(position.hand, [position.drawn, *fitting]))
    screen.say(position.prompt, "bold")


def moves_offered(position: Position) -> list[str]:
    """Each kind of legal move, with what to type for it."""
    offers: dict[str, str] = {}
    for choice in position.choices:
        offers.setdefault(choice.kind, _offer(choice))
    return list(offers.values())


def packed(offers: list[str]) -> str:
    """As few lines as will hold the offers whole."""
    lines = offers[:1]
    for offer in offers[1:]:
        longer = f"{lines[-1]}  {offer}"
        lines[-1:] = [longer] if len(longer) <= WIDTH else [lines[-1], offer]
    return "\n".join(lines)


def _offer(choice: Choice) -> str:
    if choice.kind in ("discard", "layoff"):
        return f"[card] {'Throw' if choice.kind == 'discard' else 'Lay off'}"
    return f"[{_KEYS.get(choice.kind, 'g' if choice.is_gin else 'k')}] {choice.label}"


def _draw_ending(screen: Screen, position: Position, card: ScoreCard) -> None:
    draw_score_card(screen, card)
    if position.game_card:
        draw_game_card(screen, position.game_card)
    if position.repeat:
        screen.say(f"The same deals again: {position.repeat}", "dim")


def draw_last_game(screen: Screen, position: Position | None) -> None:
    if not (position and position.score_card):
        screen.say("No earlier game was finished.", "yellow")
        return
    screen.rule(f"The last game, against {position.opponent}: hand {position.hand_number}")
    _draw_ending(screen, position, position.score_card)
    screen.say("[r last] Review that hand  [Enter] Back to this game", "cyan")


def draw_unfinished(screen: Screen, games: Sequence[ListedGame]) -> None:
    for number, game in enumerate(games, start=1):
        screen.say(f"[resume {number}] {game.label}")
    if games:
        screen.say("To give one up, type 'remove' and its number.", "cyan")
    else:
        screen.say(NO_OTHER_GAME)


def draw_score_card(screen: Screen, card: ScoreCard) -> None:
    screen.say(f"{card.title}.", "bold")
    for name, hand in zip(card.names, card.hands, strict=True):
        row(screen, name, hand_text(hand))
    _draw_sum(screen, [], [(label, [amount]) for label, amount in (*card.lines, card.total)])


def draw_game_card(screen: Screen, card: GameCard) -> None:
    screen.rule(card.title)
    _draw_sum(screen, card.names, [*card.lines, ("Final count", card.totals)])


def _draw_sum(
    screen: Screen, headings: Sequence[str], lines: Sequence[tuple[str, Sequence[int]]]
) -> None:
    grid = _grid(screen, "", headings or [""], show_header=bool(headings))
    for number, (label, amounts) in enumerate(lines, start=1):
        style = "bold" if number == len(lines) else ""
        grid.add_row(screen.text(label), *map(str, amounts), style=style)
    screen.show(grid)


def _grid(screen: Screen, first: str, figures: Sequence[str], *, show_header: bool) -> Grid:
    return Grid(
        Column(first, overflow="fold"),
        *(Column(screen.text(name), justify="right", overflow="fold") for name in figures),
        box=None,
        show_header=show_header,
    )


def odds_text(odds: Sequence[Odds]) -> str:
    return "; ".join(f"{each.label} {each.probability:.0%}" for each in odds)


def draw_hint(screen: Screen, hint: Hint, verb: str = "suggests") -> None:
    screen.say(f"{hint.adviser} {verb}: {hint.move.label}.", "bold yellow")
    screen.say(hint.reason)
    if hint.options:
        draw_options(screen, hint.options, hint.in_points)
        screen.say("[think] Think longer  [cards] Where the cards are", "cyan")
        return
    if hint.odds:
        screen.say(f"How often it plays each: {odds_text(hint.odds)}.")
    if hint.win_chance is not None:
        screen.say(f"{hint.whose} chance of winning the game: {hint.win_chance:.0%}.")


def draw_opponents(screen: Screen, names: Iterable[str], *, more: bool) -> None:
    for each in by_rating(names):
        if more or each.offered:
            screen.say(f"{each.name:12} {each.rating or '':>4}  {each.words}")
    if not more:
        screen.say("[opponents more] The other names", "cyan")


def draw_statistics(screen: Screen, standings: Sequence[Standing], remark: str | None) -> None:
    if remark:
        screen.say(remark)
    if not standings:
        return
    headings = ("Games won", "Hands won", "Gins", "Undercuts", "Your points", "Their points")
    grid = _grid(screen, "Against", headings, show_header=True)
    for each in standings:
        grid.add_row(
            screen.text(each.title),
            f"{each.games_won} of {each.games}",
            f"{each.hands_won} of {each.hands}",
            str(each.gins),
            str(each.undercuts),
            str(each.points),
            str(each.points_against),
        )
    screen.show(grid)


def draw_lessons(screen: Screen, lessons: Iterable[Lesson]) -> None:
    for lesson in lessons:
        screen.rule(lesson.title)
        screen.say("\n\n".join(lesson.paragraphs))
        if lesson.hand:
            screen.say(f"\n{hand_text(lesson.hand, lesson.laid_off)}")
        if lesson.score_card:
            screen.say()
            draw_score_card(screen, lesson.score_card)


def draw_presets(screen: Screen) -> None:
    for name, rules in PRESETS.items():
        screen.say(f"{preset_title(name)} (set preset {name})", "bold")
        screen.say(rules_summary(rules))
    screen.say("\nAny rule can be changed: set rules standard:knock_limit=7,throw_back=yes", "bold")
    for rule in house_rules():
        values = "|".join(value for value, _ in rule.options) or ("N" if rule.bounds else "yes|no")
        screen.say(f"{rule.name}={values}: {rule.label}")
