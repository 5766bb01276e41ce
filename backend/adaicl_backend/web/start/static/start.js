// Conveniences of the first page. The backend checks everything again.

const picker = document.querySelector("[type=file]"), form = document.getElementById("choices");
const labels = document.getElementById("labels");

picker.addEventListener("change", () => {
  const size = [...picker.files].reduce((sum, one) => sum + one.size, 0);
  picker.setCustomValidity(size > picker.dataset.most ? picker.dataset.refusal : "");
  picker.form.requestSubmit();
});

const fields = () => [...labels.querySelectorAll("[name=label]")];

function addLabel() {
  const row = labels.appendChild(labels.lastElementChild.cloneNode(true));
  for (const input of row.children) input.value = "";
  return row.firstElementChild;
}

function offerToFind() {
  const { find } = form.elements, chosen = find.value;
  const names = fields().map((one) => one.value.trim()).filter(Boolean);
  find.replaceChildren(find.options[0], ...names.map((name) => new Option(name, name, false, name === chosen)));
}

// People's labels must all be among the project's.
function takeLabels(column) {
  const known = fields().map((one) => one.value.trim().toLowerCase());
  for (const name of JSON.parse(column.dataset.labels)) {
    if (!known.includes(name.toLowerCase())) (fields().find((one) => !one.value) ?? addLabel()).value = name;
  }
}

document.getElementById("add")?.addEventListener("click", () => addLabel().focus());
form?.addEventListener("input", ({ target }) => {
  if (target.name === "find") form.elements.job.value = "find";
  else if (labels) {
    if (target.dataset.labels && target.value === "people") takeLabels(target);
    offerToFind();
  }
});
