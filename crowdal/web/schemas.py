"""The bodies of requests and replies, as the OpenAPI document gives them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, JsonValue, StrictBool


class SkipRequest(BaseModel):
    next: StrictBool = Field(True, description="False to lease nothing more.")


class AnswerRequest(SkipRequest):
    label: JsonValue = Field(description="For a single choice, one of the task's classes.")


class FlagRequest(BaseModel):
    comment: str = ""


class Progress(BaseModel):
    answers: int
    earned: str


class Task(BaseModel):
    id: str
    kind: str
    question: str
    classes: list[str]
    content: dict[str, Any] = Field(
        description="By shown column: text, or {type, url} for an image or a sound."
    )
    expires_at: str


class TaskReply(BaseModel):
    status: Literal["task"]
    task: Task
    progress: Progress


class WaitReply(BaseModel):
    status: Literal["wait"]
    reason: str
    retry_after: float
    progress: Progress


class StopReply(BaseModel):
    status: Literal["paused", "done"]
    reason: str
    retry_after: float | None = None
    progress: Progress


class SavedReply(BaseModel):
    status: Literal["saved"]


class Profile(BaseModel):
    annotator: str
    campaign: str
    question: str
    instructions: str
    currency: str | None
    price: str | None
    wage: str | None
    paid_seconds: float | None
    last_task: str | None
    progress: Progress


class Problem(BaseModel):
    detail: str


AnyReply = Annotated[TaskReply | WaitReply | StopReply | SavedReply, Field(discriminator="status")]
