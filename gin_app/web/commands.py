"""What the page can ask the session to do."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from gin_app.session import Session
from gin_app.text.prompts import Question
from gin_app.web.coach import CoachRoutes, Where
from gin_env.common.errors import InputError, one_of


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    revision: str  # Of the position that the page was showing.

    def carry_out(self, session: Session, coach: CoachRoutes) -> dict[str, Any] | None:
        """None once it is done. Otherwise a `question`, `ways` or a `refusal`: nothing changed."""
        raise NotImplementedError

    def _details(self) -> dict[str, Any]:
        return self.model_dump(exclude={"do", "revision", "ask_first"}, exclude_none=True)


class _Plain(Command):
    do: Literal["bot_move", "replace_bot", "lay_off_all", "undo", "next_hand"]

    def carry_out(self, session: Session, coach: CoachRoutes) -> None:
        getattr(session, self.do)()


class _Play(Command):
    do: Literal["play"]
    action: int

    def carry_out(self, session: Session, coach: CoachRoutes) -> None:
        session.play(self.action)


class _Attempt(Command):
    """A tap or a key. That the rules refuse it is part of play, and no fault of the request."""

    do: Literal["attempt"]
    move: int | str
    ask_first: bool

    def carry_out(self, session: Session, coach: CoachRoutes) -> dict[str, Any] | None:
        try:
            if self.ask_first and (question := session.question_before(self.move)):
                return {"question": asdict(question)}
            if ways := session.ways_to(self.move):
                return {"ways": asdict(ways)}
            session.play(self.move)
        except InputError as error:
            return {"refusal": str(error)}
        return None


class _Adjust(Command):
    do: Literal["adjust"]
    pace: float | None = None
    sort: str | None = None

    def carry_out(self, session: Session, coach: CoachRoutes) -> None:
        session.adjust(**self._details())


class _NewGame(Command):
    do: Literal["new_game"]
    opponent: str
    preset: str
    target: int
    single_hands: bool
    big_gin: bool
    pace: float | None = None
    sort: str | None = None
    ask_first: bool = False

    def carry_out(self, session: Session, coach: CoachRoutes) -> dict[str, Any] | None:
        one_of("opponent", self.opponent, session.opponents)
        if self.ask_first and (question := session.question_before_new_game()):
            return {"question": asdict(question)}
        session.new_game(**self._details())
        return None


class _Resume(Command):
    do: Literal["resume"]
    name: str

    def carry_out(self, session: Session, coach: CoachRoutes) -> None:
        session.resume(self.name)


class _Remove(Command):
    do: Literal["remove_game"]
    name: str
    ask_first: bool = False

    def carry_out(self, session: Session, coach: CoachRoutes) -> dict[str, Any] | None:
        if self.ask_first:
            text = "You will not be able to go on with that game. Its finished hands still count."
            return {"question": asdict(Question(text, "Remove the game"))}
        session.remove_game(self.name)
        return None


class _PlayFrom(Command, Where):
    do: Literal["play_from"]

    def carry_out(self, session: Session, coach: CoachRoutes) -> None:
        session.play_from(coach.situation(self))


COMMAND: TypeAdapter[Command] = TypeAdapter(
    Annotated[
        _Plain | _Play | _Attempt | _Adjust | _NewGame | _Resume | _Remove | _PlayFrom,
        Field(discriminator="do"),
    ]
)
