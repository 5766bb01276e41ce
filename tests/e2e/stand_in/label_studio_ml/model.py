_VALUES = {}


class LabelStudioMLBase:
    """Made anew for each request. What is `set` is kept by project."""

    def __init__(self, project_id=None, label_config=None):
        self.project_id, self.label_config = project_id or "", label_config
        self.setup()

    def get(self, key):
        return _VALUES.get((self.project_id, key))

    def set(self, key, value):
        _VALUES[self.project_id, key] = value
