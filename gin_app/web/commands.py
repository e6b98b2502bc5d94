"""What the page can ask the session to do."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from gin_app.session import Session
from gin_app.text.prompts import Question
from gin_app.web.coach import CoachRoutes, Where
from gin_env.common.errors import InputError, one_of

_BEFORE_REMOVING = Question(
    "You will not be able to go on with that game. Its finished hands still count.",
    "Remove the game",
)


class _Command(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    revision: str  # Of the position that the page was showing.
    ask_first: bool = False  # Whether a likely slip is answered with a question.


class _Plain(_Command):
    do: Literal["bot_move", "replace_bot", "lay_off_all", "undo", "next_hand"]


class _Attempt(_Command):
    do: Literal["attempt"]
    move: int | str


class _Adjust(_Command):
    do: Literal["adjust"]
    pace: float | None = None
    sort: str | None = None


class _NewGame(_Command):
    do: Literal["new_game"]
    opponent: str
    preset: str
    target: int
    single_hands: bool
    big_gin: bool


class _OtherGame(_Command):
    do: Literal["resume", "remove_game"]
    name: str


class _PlayFrom(_Command, Where):
    do: Literal["play_from"]


Command: TypeAlias = _Plain | _Attempt | _Adjust | _NewGame | _OtherGame | _PlayFrom
COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="do")])


def carry_out(command: Command, session: Session, coach: CoachRoutes) -> dict[str, Any] | None:
    """None once it is done. Otherwise a `question`, `ways` or a `refusal`, and nothing changed."""
    details = command.model_dump(exclude={"do", "revision", "ask_first"}, exclude_none=True)
    match command:
        case _Attempt():
            return _attempt(command, session)
        case _NewGame():
            one_of("opponent", command.opponent, session.opponents)
            if command.ask_first and (question := session.question_before_new_game()):
                return {"question": asdict(question)}
            session.new_game(**details)
        case _OtherGame(do="remove_game", ask_first=True):
            return {"question": asdict(_BEFORE_REMOVING)}
        case _PlayFrom():
            session.play_from(coach.situation(command))
        case _:  # The others are the session's methods of the same names.
            getattr(session, command.do)(**details)
    return None


def _attempt(command: _Attempt, session: Session) -> dict[str, Any] | None:
    """That the rules refuse a tap or a key is part of play, and no fault of the request."""
    try:
        if command.ask_first and (question := session.question_before(command.move)):
            return {"question": asdict(question)}
        if ways := session.ways_to(command.move):
            return {"ways": asdict(ways)}
        session.play(command.move)
    except InputError as error:
        return {"refusal": str(error)}
    return None
