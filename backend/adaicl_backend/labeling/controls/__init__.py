"""Label Studio's controls: the task that each poses, and how its answers are written."""

from adaicl_backend.labeling.controls.choices import ChoicesControl
from adaicl_backend.labeling.controls.control import Control, MisfitError
from adaicl_backend.labeling.controls.labels import LabelsControl
from adaicl_backend.labeling.controls.listed import RankerControl
from adaicl_backend.labeling.controls.number import NumberControl
from adaicl_backend.labeling.controls.pairwise import PairwiseControl
from adaicl_backend.labeling.controls.text_area import TextAreaControl

CONTROLS: dict[str, type[Control]] = {
    "Choices": ChoicesControl,
    "Taxonomy": ChoicesControl,
    "Rating": NumberControl,
    "Number": NumberControl,
    "TextArea": TextAreaControl,
    "Labels": LabelsControl,
    "HyperTextLabels": LabelsControl,
    "ParagraphLabels": LabelsControl,
    "Pairwise": PairwiseControl,
    "Ranker": RankerControl,
}

__all__ = ["CONTROLS", "Control", "MisfitError"]
