// Sends the form's text to the model and draws the prediction.

const FIRST_HUE = 212;
const GOLDEN_ANGLE = 137.5; // keeps any number of hues distinct

const getElement = (id) => document.getElementById(id);
let preview = null;
let controller = null;

async function fetchPreview(text, signal) {
  const headers = { "Content-Type": "application/json" };
  const token = getElement("token").value.trim();
  if (token) headers.Authorization = `Bearer ${token}`;
  const body = JSON.stringify({ text });
  const response = await fetch("preview", { method: "POST", headers, body, signal });
  if (response.ok) return response.json();
  if (response.status === 401) {
    getElement("token").hidden = false;
    getElement("token").focus();
    throw new Error(token ? "The token is incorrect." : "Enter the server's token.");
  }
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `${response.status} ${response.statusText}`);
}

async function submitText(event) {
  event.preventDefault();
  controller?.abort(); // An earlier response must not replace a later one.
  const { signal } = (controller = new AbortController());
  getElement("status").textContent = "Extracting…";
  try {
    preview = await fetchPreview(getElement("text").value, signal);
    const { entities, relations } = preview.record;
    getElement("status").textContent =
      `Entities: ${entities.length}. Relations: ${relations.length}.`;
  } catch (error) {
    if (signal.aborted) return;
    preview = null;
    getElement("status").textContent = error.message;
  }
  drawPreview();
}

function drawPreview() {
  getElement("details").hidden = !preview;
  getElement("record").textContent = JSON.stringify(preview?.record, null, 2);
  getElement("excerpts").replaceChildren();
  for (const excerpt of preview?.excerpts ?? []) {
    const article = getElement("excerpts").appendChild(document.createElement("article"));
    drawExcerpt(excerpt, article, createPreviewGroup);
  }
}

function createPreviewGroup(kind, { label, score }) {
  const style = `--hue: ${FIRST_HUE + GOLDEN_ANGLE * preview.entityLabels.indexOf(label)}`;
  return svg("g", { class: kind, style }, svg("title", {}, `${label}\nscore ${score}`));
}

getElement("form").onsubmit = submitText;
getElement("text").onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) getElement("form").requestSubmit();
};
onresize = drawPreview;
