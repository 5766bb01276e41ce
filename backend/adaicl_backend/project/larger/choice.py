"""Which larger models a project wants, and what its labels have said of them. Both are stored."""

from adaicl_backend.project.session import Session
from adaicl_backend.project.sessions import Sessions
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import Preset
from adaicl_core.learning.contest import Standing
from adaicl_core.questions import Spans

_WANTED = "wanted preset"  # False once the user has turned the larger models down
_STANDING = "standing of the larger models"


class ModelChoice:
    """As it stands while one session serves."""

    def __init__(self, serving: Session, usual: Services) -> None:
        self.serving, self.usual, self._journal = serving, usual, serving.journal
        self.is_larger_serving = serving.services.settings.preset in usual.larger_presets

    @classmethod
    def of(cls, sessions: Sessions) -> "ModelChoice | None":
        """None if the user has named the models. Spans have no use for the larger ones either."""
        serving, usual = sessions.serving, sessions.usual
        if not (serving and usual.larger_presets):
            return None
        choice = cls(serving, usual)
        are_spans = all(isinstance(one.question, Spans) for one in serving.form.labelings)
        return choice if choice.is_larger_serving or not are_spans else None

    @property
    def wanted(self) -> Preset | None:
        preset: Preset = self._journal.note(_WANTED)
        return preset if preset in self.usual.larger_presets else None

    @property
    def offered(self) -> Preset:
        if self.is_larger_serving:
            return self.serving.services.settings.preset
        return self.usual.larger_for_card() or self.usual.larger_presets[0]

    @property
    def must_leave(self) -> bool:
        """Whether the larger models serve, and must stop whatever the labels say."""
        has_failed = bool(self.serving.services.models.failures())
        return self.is_larger_serving and (has_failed or not self.wanted)

    @property
    def standing(self) -> Standing:
        return Standing(*self._journal.note(_STANDING) or ())

    def note_standing(self, found: Standing) -> None:
        self._journal.set_note(_STANDING, found)

    def choose(self, is_wanted: bool) -> None:
        self._journal.set_note(_WANTED, is_wanted and self.offered)

    def take_default(self) -> None:
        """On a GPU with room, they are wanted until the user says otherwise."""
        is_open = not self.wanted and self._journal.note(_WANTED) is not False
        if is_open and (preset := self.usual.larger_for_card()):
            self._journal.set_note(_WANTED, preset)
