"""Settings: the environment for the process, and the extra params for one project."""

import difflib
import html
import json
import re
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    HttpUrl,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from adaicl_backend import limits
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Guidance
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.models import (
    DEFAULT_EMBEDDER,
    DEFAULT_ENCODER,
    DEFAULT_MODEL,
    MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_MODEL,
)
from adaicl_core.models.protocols import Precision
from adaicl_core.records.goal import DEFAULT_RECALL_TARGET, DEFAULT_TARGET
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES, SelectionOptions

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 9090
MOST_CHAT_REQUESTS = 1_000_000
Preset = Literal["english", "large", "xl", "xxl", "multilingual", "multilingual-large"]
_LARGE_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
PRESETS: dict[Preset, dict[str, str]] = {
    "english": {},
    "large": {"embedder": _LARGE_EMBEDDER, "model": "google/flan-t5-large"},
    "xl": {"embedder": _LARGE_EMBEDDER, "model": "google/flan-t5-xl"},
    "xxl": {"embedder": _LARGE_EMBEDDER, "model": "google/flan-t5-xxl"},
    "multilingual": {
        "embedder": MULTILINGUAL_EMBEDDER,
        "model": MULTILINGUAL_MODEL,
        "encoder": MULTILINGUAL_MODEL,
    },
    "multilingual-large": {
        "embedder": "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
        "model": "bigscience/mt0-large",
        "encoder": MULTILINGUAL_MODEL,
    },
}
LogLevel = Annotated[
    Literal["DEBUG", "INFO", "WARN", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(str.upper)
]


def _switch(value: object) -> str:
    """JSON's true and false mean on and off."""
    word = str(value).lower()
    return {"true": "on", "false": "off"}.get(word, word)


class ProjectSettings(SelectionOptions):
    """What a project's extra params may set."""

    strategy: str = DEFAULT_STRATEGY
    metric: Annotated[Aim, BeforeValidator(lambda name: str(name).lower())] = DEFAULT_AIM
    manage_project: bool = True
    prefill: bool = True
    audit_share: float = Field(default=0.2, ge=0, le=1)
    target: float = Field(default=DEFAULT_TARGET, gt=0, le=1)
    find: str = ""
    recall_target: float = Field(default=DEFAULT_RECALL_TARGET, gt=0, le=1)
    count: bool = False
    max_error: float | None = Field(default=None, gt=0, lt=1)
    examples: int = Field(default=5, ge=0, le=50)
    deadline_seconds: float = Field(default=0.3, ge=0, le=30)
    reserve: int = Field(default=50, ge=10, le=10_000)
    tune: Annotated[Literal["auto", "on", "off"], BeforeValidator(_switch)] = "auto"
    working_set: int = Field(default=1000, ge=200, le=50_000)
    control: str = ""
    leave_alone: list[str] = Field(default=[])
    write: list[str] = Field(default=[])
    instructions: str | None = None  # None for the project's own
    descriptions: dict[str, str] = Field(default={})
    template: str = ""
    renamed: dict[str, str] = Field(default={})
    opinions: list[str] = Field(default=[])
    chat_budget: int = Field(default=300, ge=0, le=MOST_CHAT_REQUESTS)

    def is_chosen(self, name: str) -> bool:
        """Whether the user has set it, so that it must not be adapted."""
        return name in self.model_fields_set

    def guidance(self, own_instructions: str | None = None) -> Guidance:
        given = self.instructions
        instructions = (own_instructions or "") if given is None else html.escape(given)
        described = tuple(self.descriptions.items())
        return Guidance(
            self.control,
            tuple(self.leave_alone),
            instructions,
            described,
            self.template,
            self.metric,
            tuple(self.renamed.items()),
            self.find,
            tuple(self.write),
        )

    @field_validator("strategy")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in STRATEGIES:
            raise ValueError(f"choose one of: {', '.join(STRATEGIES)}")
        return name


class Settings(BaseSettings, ProjectSettings):
    """The process's settings, with the defaults for every project."""

    model_config = SettingsConfigDict(env_prefix="ADAICL_", env_ignore_empty=True)

    label_studio_url: HttpUrl = Field(
        default=HttpUrl("http://localhost:8080"), validation_alias="LABEL_STUDIO_URL"
    )
    label_studio_api_key: SecretStr = Field(
        default=SecretStr(""), validation_alias="LABEL_STUDIO_API_KEY"
    )
    basic_auth_user: str = Field(
        default="", validation_alias=AliasChoices("BASIC_AUTH_USER", "ML_SERVER_BASIC_AUTH_USER")
    )
    basic_auth_pass: SecretStr = Field(
        default=SecretStr(""),
        validation_alias=AliasChoices("BASIC_AUTH_PASS", "ML_SERVER_BASIC_AUTH_PASS"),
    )
    allow_unauthenticated: bool = False
    log_level: LogLevel = Field(default="INFO", validation_alias="LOG_LEVEL")
    link_url: HttpUrl | None = None  # of Label Studio, where browsers reach it by another
    data_dir: Path = Field(
        default=platformdirs.user_data_path("adaicl"),
        validation_alias=AliasChoices("ADAICL_DATA_DIR", "MODEL_DIR"),
    )
    preset: Annotated[Preset, BeforeValidator(str.lower)] = "english"
    model: str = DEFAULT_MODEL
    embedder: str = DEFAULT_EMBEDDER
    encoder: str = DEFAULT_ENCODER
    precision: Annotated[Precision, BeforeValidator(str.lower)] = "auto"
    model_url: HttpUrl | None = None
    model_api_key: SecretStr = SecretStr("")
    model_context: int = Field(default=2048, ge=512, le=1_000_000)
    model_concurrency: int = Field(default=8, ge=1, le=256)
    model_timeout: float = Field(default=60, gt=0)
    max_requests: int = Field(default=10_000, ge=1)
    chat_url: HttpUrl | None = None
    chat_model: str = ""
    chat_api_key: SecretStr = SecretStr("")
    chat_timeout: float = Field(default=300, gt=0)
    sync_seconds: float = Field(default=30, gt=0)
    tidy_seconds: float = Field(default=3600, gt=0, le=10**8)
    _is_own_studio: bool = False

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        """No shell does it for a value in quotes or in an environment file."""
        return folder.expanduser()

    @field_validator("label_studio_url", "model_url", "chat_url")
    @classmethod
    def _holds_no_secret(cls, url: HttpUrl | None) -> HttpUrl | None:
        """Messages quote it."""
        if url and (url.username or url.password or url.query):
            raise ValueError("leave out the user and the query: the key has a variable of its own")
        return url

    @field_validator("model_api_key", "chat_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch("[!-~]*", stripped := key.get_secret_value().strip()):
            raise ValueError("it has a space or a character that no key has")
        return SecretStr(stripped)

    @model_validator(mode="after")
    def _apply_preset(self) -> Self:
        if self.model_url and "model" not in self.model_fields_set:
            raise AdaICLError("With ADAICL_MODEL_URL, set ADAICL_MODEL to the name that it serves.")
        if "preset" in self.model_fields_set:
            self.use_preset(self.preset)
        return self

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if bool(self.basic_auth_user) != bool(self.basic_auth_pass) or ":" in self.basic_auth_user:
            raise AdaICLError("Set both BASIC_AUTH_USER, with no colon, and BASIC_AUTH_PASS.")
        if not "".join(self.basic_auth or ()).isascii():  # Label Studio would send it as Latin-1
            raise AdaICLError("Use only ASCII in BASIC_AUTH_USER and BASIC_AUTH_PASS.")
        return self

    @model_validator(mode="after")
    def _names_the_whole_chat_model(self) -> Self:
        if bool(self.chat_url) != bool(self.chat_model):
            raise AdaICLError("Set both ADAICL_CHAT_URL and ADAICL_CHAT_MODEL, or neither.")
        return self

    @property
    def browser_url(self) -> str:
        return str(self.link_url or self.label_studio_url).rstrip("/")

    def label_url(self, project_id: int) -> str:
        """Where to send someone who wants to label.

        A link straight to the editor would serve tasks in the Data Manager's order, and not in
        ours. Only a Label Studio that we started has a page that presses Label All Tasks.
        """
        page = "adaicl/label/{}" if self._is_own_studio else "projects/{}/data"
        return f"{self.browser_url}/{page.format(project_id)}"

    def second_label_url(self, project_id: int) -> str | None:
        """The same for a second screener, in a Label Studio that we started."""
        return for_second(self.label_url(project_id)) if self._is_own_studio else None

    def for_instance(self, folder: Path, studio_url: str, token: str, is_own: bool) -> Self:
        """`is_own` is whether we started that Label Studio."""
        copy = self.model_copy(update={"link_url": None} if is_own else {})
        copy.data_dir, copy._is_own_studio = folder, is_own
        copy.label_studio_url, copy.label_studio_api_key = HttpUrl(studio_url), SecretStr(token)
        return copy

    @property
    def basic_auth(self) -> tuple[str, str] | None:
        user = self.basic_auth_user
        return (user, self.basic_auth_pass.get_secret_value()) if user else None

    def use_preset(self, preset: Preset) -> None:
        """A model that is named outright wins over the preset's."""
        self.preset = preset
        for role, name in PRESETS[preset].items():
            if role not in self.model_fields_set:
                setattr(self, role, name)

    def for_project(self, extra_params: object) -> ProjectSettings:
        """Label Studio's dialog sends the params as text, and its API as they were given."""
        try:
            params = extra_params
            limits.check("The extra params' length", len(str(params)), limits.EXTRA_PARAMS)
            if isinstance(params, str):
                params = json.loads(params.strip() or "{}")
        except (RecursionError, ValueError):
            raise AdaICLError(_not_json(str(extra_params))) from None
        if not isinstance(params, dict | None):
            raise AdaICLError('The extra params must be a JSON object, such as {"examples": 3}')
        defaults = self.model_dump(include=set(ProjectSettings.model_fields), exclude_unset=True)
        try:
            return ProjectSettings.model_validate(defaults | (params or {}))
        except ValidationError as error:
            raise AdaICLError(_bad_param(error)) from None


def for_second(url: str) -> str:
    """A browser keeps a sign-in for each host name, so two people can take turns in one."""
    return url.replace(DEFAULT_HOST, "localhost", 1)


def _not_json(typed: str) -> str:
    """People often type name=value, for which the JSON can be shown."""
    shown = '{"examples": 3}'
    if found := re.fullmatch(r"\W*(\w+)\W*[=:]\s*['\"]?([\w.-]{1,40})\W*", typed[:200]):
        is_bare = re.fullmatch(r"\d+(\.\d+)?|true|false", value := found[2].lower())
        shown = f'{{"{found[1]}": {value if is_bare else json.dumps(found[2])}}}'
    return f"The extra params are not valid JSON. Type them like this: {shown}"


def _bad_param(error: ValidationError) -> str:
    first = error.errors()[0]
    name, known = str(first["loc"][0]), ProjectSettings.model_fields
    if name in known:
        return f"Extra param {name}: {first['msg'].removeprefix('Value error, ')}"
    if name in Settings.model_fields:
        return f"Extra param {name}: only the backend's environment can set this. Remove it"
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    fix = f"Did you mean '{nearest[0]}'?" if nearest else "Remove it"
    return f"Extra param {name[:40]}: there is none of that name. {fix}"


def load_settings() -> Settings:
    try:
        return Settings()
    except SettingsError as error:
        raise AdaICLError(f"An ADAICL_ variable is not valid JSON: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        variable = name if name.isupper() else f"ADAICL_{name.upper()}"
        raise AdaICLError(f"{variable}: {first['msg']}") from None
