"""The parts of a chat completion that we read."""

from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, BeforeValidator, Field, OnErrorOmit


class Token(BaseModel):
    """A token that the server wrote, with the likeliest others."""

    token: str
    logprob: float = Field(allow_inf_nan=False)
    top_logprobs: list[OnErrorOmit["Token"]] | None = None


def _text(content: Any) -> Any:
    """Some servers give a list of parts, with the model's thinking as one of them."""
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content or ""


def _in_first_choice(*path: str) -> AliasPath:
    return AliasPath("choices", 0, *path)


class Completion(BaseModel):
    """One answer from the server. An odd log-probability does not cost the answer."""

    message: dict[str, Any] = Field(validation_alias=_in_first_choice("message"))
    text: Annotated[str, BeforeValidator(_text)] = Field(
        default="", validation_alias=_in_first_choice("message", "content")
    )
    tokens: Annotated[list[OnErrorOmit[Token]], BeforeValidator(lambda found: found or [])] = Field(
        default=[], validation_alias=_in_first_choice("logprobs", "content")
    )
    finish_reason: Any = Field(default=None, validation_alias=_in_first_choice("finish_reason"))
    model: str | None = None  # as the server calls it, which may be a dated version
