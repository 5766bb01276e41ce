import logging

from flask import Flask, abort, request

BASIC_AUTH = None
_LEARNT_FROM = ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "START_TRAINING")


def init_app(model_class, basic_auth_user=None, basic_auth_pass=None):
    global BASIC_AUTH
    BASIC_AUTH = (basic_auth_user, basic_auth_pass) if basic_auth_user else None
    app = Flask(__name__)
    app.before_request(_admit)

    def model(config_key):
        return model_class(request.json["project"].partition(".")[0], request.json[config_key])

    @app.get("/health")
    def health():
        return {"status": "UP"}

    @app.post("/setup")
    def setup():
        return {"model_version": model("schema").get("model_version")}

    @app.post("/predict")
    def predict():
        tasks, params = request.json["tasks"], request.json["params"]
        return {"results": model("label_config").predict(tasks, **params)}

    @app.post("/webhook")
    def webhook():
        data = request.json
        if (event := data.pop("action")) in _LEARNT_FROM:
            model_class(str(data["project"]["id"]), data["project"]["label_config"]).fit(
                event, data
            )
        return {}

    return app


def _admit():
    """As in the package, the password guards every route, and DEBUG shows whole requests."""
    given = request.authorization
    if BASIC_AUTH and not (given and (given.username, given.password) == BASIC_AUTH):
        abort(401)
    logging.getLogger(__name__).debug("%s %s", request.headers, request.get_data())
