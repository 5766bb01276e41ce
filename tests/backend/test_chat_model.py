"""One request to a chat model: the forms that servers take, and what their replies say."""

import math
from contextlib import suppress

import numpy as np
import pytest

from adaicl_backend.chat.model import ChatModel
from adaicl_backend.chat.reply import ChatReply, ReplyReader
from adaicl_backend.errors import AdaICLError, ModelAwayError
from adaicl_backend.remote.client import LimitedError, RefusedError
from adaicl_backend.remote.completion import Completion
from adaicl_backend.settings import Settings, load_settings
from benchmarks.replay import completion, refusal, replaying

NAMES, PROMPT = ["Very polite", "Very rude", "Neutral"], "<text>\nhello\n</text>"


@pytest.fixture
def replay():
    with replaying(lambda text, body: completion("Neutral")) as server:
        yield server


def model_of(server):
    return ChatModel(Settings(chat_url=server.url, chat_model="m"))


def token(written, chances):
    top = [{"token": one, "logprob": math.log(chance)} for one, chance in chances.items()]
    return {"token": written, "logprob": math.log(chances[written]), "top_logprobs": top}


def read(response, allows_several=False):
    stored = ChatReply.of(Completion.model_validate(response.body)).to_json()
    return ReplyReader(NAMES, allows_several)(ChatReply.from_json(stored))


@pytest.mark.parametrize(
    ("content", "finish", "expected"),
    [
        ("**very rude**, as it insults", "stop", 1),
        ("<think>Very rude? No.</think>\nNeutral", "stop", 2),
        ("Very rude? No.</think>Neutral", "stop", 2),
        ("[THINK]Very rude?[/THINK]Neutral", "stop", 2),
        ([{"type": "thinking", "thinking": "Very rude"}, {"text": "Neutral"}], "stop", 2),
        ("Neutral\nIt is not very rude, since", "length", 2),
        ("Neutral \ud83d", "stop", 2),
        ("<think>Very rude", "length", None),
        ("The answer: Very rude. But wait", "length", None),
        (None, "length", None),
        ("I cannot say.", "stop", None),
    ],
)
def test_only_the_answer_after_the_thinking_counts(content, finish, expected):
    said = read(completion(content, finish_reason=finish))
    assert said is None if expected is None else said.tolist() == np.eye(3)[expected].tolist()


def test_log_probabilities_tell_names_apart_that_begin_alike():
    thinking = [token("Neutral", {"Neutral": 1}), token("?\n", {"?\n": 1})]
    answer = [
        token("**", {"**": 0.5, "I": 0.5}),
        token("Very", {"Very": 0.8, "Ne": 0.1, " neutral": 0.1}),
        token(" rude", {" rude": 0.75, " pol": 0.25}),
        token("**", {"**": 1}),
    ]
    said = read(completion("**Very rude**", logprobs={"content": thinking + answer}))
    np.testing.assert_allclose(said, [0.2, 0.6, 0.2], rtol=1e-5)


@pytest.mark.parametrize(
    "logprobs", [None, {}, {"content": None}, {"content": [{"logprob": None}]}]
)
def test_odd_log_probabilities_do_not_cost_the_answer(logprobs):
    assert read(completion("Neutral", logprobs=logprobs)).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("content", "said"), [("Neutral, Very rude", [0, 1, 1]), ("none", [0] * 3)]
)
def test_a_reply_may_name_several_labels_or_none(content, said):
    assert read(completion(content), allows_several=True).tolist() == said


@pytest.mark.parametrize("says_which", [True, False])
@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        ({"logprobs"}, {"temperature", "max_tokens"}),
        ({"temperature"}, {"logprobs", "top_logprobs", "max_tokens"}),
        ({"max_tokens", "temperature", "logprobs"}, {"max_completion_tokens"}),
    ],
)
def test_only_refused_fields_are_dropped_also_across_rate_limits(replay, refused, kept, says_which):
    def respond(text, body):
        if len(replay.seen) % 2:
            return refusal(429, "slow down")
        if names := sorted(refused & body.keys()):
            return refusal(400, f"Unsupported parameter {names[0] if says_which else ''}")
        return completion("Neutral")

    replay.respond, model = respond, model_of(replay)
    for _ in range(20):
        with suppress(LimitedError):
            model.ask([PROMPT])
    assert replay.paid
    assert replay.seen[-1].keys() - {"model", "messages"} == kept


def test_a_refused_or_long_text_does_not_change_how_the_others_are_asked(replay):
    def respond(text, body):
        if len(text) > 9:
            return refusal(400, "This model's maximum context length is 9")
        return refusal(400, "filtered") if text == "rude" else completion("Neutral")

    replay.respond, model = respond, model_of(replay)
    for _ in range(2):
        with pytest.raises(RefusedError, match="filtered"):
            model.ask([PROMPT.replace("hello", "rude")])
        assert model.ask([PROMPT.replace("hello", "hello " * 9), PROMPT]).text == "Neutral"
        assert replay.seen[-1].keys() == replay.seen[0].keys()


def test_a_thought_that_is_cut_off_gives_the_next_more_room(replay):
    replay.respond = lambda text, body: completion("", finish_reason="length")
    model = model_of(replay)
    model.ask([PROMPT])
    model.ask([PROMPT])
    assert replay.seen[1]["max_tokens"] > replay.seen[0]["max_tokens"]


def test_no_text_follows_a_redirect_or_goes_through_a_proxy(replay, monkeypatch):
    with replaying(replay.respond) as elsewhere:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        replay.respond = lambda *_: refusal(307, "", location=f"{elsewhere.url}/chat/completions")
        with pytest.raises(ModelAwayError, match=r"redirects.*ADAICL_CHAT_URL"):
            model_of(replay).ask([PROMPT])
        assert (len(replay.seen), elsewhere.seen) == (1, [])


@pytest.mark.parametrize(
    ("said", "seconds"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("nan", None), ("", None)]
)
def test_retry_after_is_read_as_seconds_or_as_a_date(replay, said, seconds):
    replay.respond = lambda *_: refusal(503, "busy", retry_after=said)
    with pytest.raises(LimitedError) as raised:
        model_of(replay).ask([PROMPT])
    assert raised.value.seconds == seconds


@pytest.mark.parametrize("name", ["chat_url", "chat_model", "chat_api_key"])
def test_only_the_environment_names_the_server_and_it_names_all_of_it(name, monkeypatch):
    with pytest.raises(AdaICLError, match="only the backend's environment"):
        Settings().for_project({name: "http://127.0.0.1:1/v1"})
    monkeypatch.setenv("ADAICL_CHAT_MODEL", "m")
    with pytest.raises(AdaICLError, match="ADAICL_CHAT_URL"):
        load_settings()


def test_a_taxonomys_last_step_is_enough_where_it_is_unique():
    reader = ReplyReader(["Sport / Tennis", "Sport / Other", "Food / Other"], False)
    assert reader(ChatReply("Tennis", [], False)).tolist() == [1, 0, 0]
    assert reader(ChatReply("Other", [], False)) is None
