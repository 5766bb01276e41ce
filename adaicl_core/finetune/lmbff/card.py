"""The model card in a tuned folder."""

import json

from adaicl_core.finetune.cloze import field_names
from adaicl_core.finetune.manifest import FILE, TunedManifest

_WITH_PROMPT = f"""\
import json
from pathlib import Path
from transformers import AutoModelForMaskedLM, AutoTokenizer

folder = Path(".")
prompt = json.loads((folder / "{FILE}").read_text(encoding="utf-8"))
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForMaskedLM.from_pretrained(folder)
filled = prompt["template"].format({{texts}}, mask=tokenizer.mask_token)
inputs = tokenizer(filled, return_tensors="pt")
logits = model(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id][0]
scores = logits.new_tensor([logits[tokens].mean().item() for tokens in prompt["label_tokens"]])
scores /= prompt["temperature"]
print(dict(zip(prompt["labels"], scores.softmax(0).tolist())))
"""
_WITH_HEAD = """\
from transformers import pipeline

print(pipeline("text-classification", ".", top_k=None)({texts}))
"""


def loading_lines(has_prompt: bool, fields: int) -> str:
    """They need transformers alone, and print each label's probability."""
    if has_prompt:
        texts = ", ".join(f'{name}="A fine film."' for name in field_names(fields))
        return _WITH_PROMPT.format(texts=texts)
    pair = '{"text": "A fine film.", "text_pair": "A fine film."}'
    return _WITH_HEAD.format(texts=pair if fields > 1 else '"A fine film."')


def card(manifest: TunedManifest) -> str:
    # In JSON and indented, a user's words stay text on a page that renders Markdown.
    facts = manifest.model_dump(
        include={"labels", "template", "label_words"}, exclude_defaults=True
    )
    listed = "".join(
        f"    {k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in facts.items() if v
    )
    notes = [f"`adaicl predict` divides the logits by {manifest.temperature:g}, to calibrate them."]
    if scale := manifest.scale:
        notes = [f"The number is {scale.low:g} * P(low) + {scale.high:g} * P(high)."]
    if manifest.demonstrations:
        notes.append(
            f"**{FILE} holds the labelled texts**, as demonstrations. `adaicl predict` uses them, "
            "and the lines above do not."
        )
    return f"""\
---
library_name: transformers
pipeline_tag: {"fill-mask" if manifest.template else "text-classification"}
base_model: {json.dumps(manifest.base_model)}
---

# A few-shot model

Made by `adaicl tune --method {manifest.method}` (LM-BFF, Gao et al. 2021) with \
{len(manifest.trained_on):,} labelled texts. The base model's licence applies.

{listed}
`adaicl predict FOLDER FILE` labels a file. In this folder, with transformers alone:

```python
{loading_lines(bool(manifest.template), manifest.fields)}```

{" ".join(notes)}
"""
