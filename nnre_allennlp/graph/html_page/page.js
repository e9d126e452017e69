// Filters the facts, and renders one page of them as a table and a graph.

const PAGE_SIZE = 25;
const EVIDENCE_BATCH_SIZE = 20;
const COLLATOR = new Intl.Collator();
const COMPARATORS = {
  score: (a, b) => b.score - a.score,
  mentions: (a, b) => b.evidence.length - a.evidence.length,
  head: (a, b) => COLLATOR.compare(a.head.name, b.head.name),
};

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const labels = [...new Set(data.nodes.map(([, label]) => label))].sort();
const labelStyles = new Map(
  labels.map((label, index) => [label, `--color: oklch(65% 0.16 ${255 + 137.5 * index})`]),
);
const nodes = data.nodes.map(([name, label]) => ({ name, label, style: labelStyles.get(label) }));
const facts = data.facts.map((fact, index) => (
  { ...fact, index, head: nodes[fact.head], tail: nodes[fact.tail] }
));
const state = { matches: facts, pageIndex: 0, focusedNode: null };

function getSearchText(fact) {
  fact.searchText ??= [
    fact.head.name,
    fact.relation,
    fact.tail.name,
    ...fact.evidence.flatMap(([sentence, caption]) => [sentence, caption]),
  ].join("\n").toLowerCase();
  return fact.searchText;
}

function applyFilters() {
  const terms = getElement("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const relation = getElement("relation").value;
  const threshold = Number(getElement("threshold").value);
  const node = state.focusedNode;
  state.matches = facts
    .filter((fact) => fact.score >= threshold
      && (!relation || fact.relation === relation)
      && (!node || fact.head === node || fact.tail === node)
      && terms.every((term) => getSearchText(fact).includes(term)))
    .sort(COMPARATORS[getElement("order").value]);
  showPage(0);
}

function focusNode(node) {
  state.focusedNode = node;
  getElement("focus").hidden = !node;
  getElement("focus").textContent = node ? `${node.name} ×` : "";
  applyFilters();
}

function showPage(pageIndex) {
  state.pageIndex = pageIndex;
  const [start, total] = [pageIndex * PAGE_SIZE, state.matches.length];
  const pageFacts = state.matches.slice(start, start + PAGE_SIZE);
  const end = start + pageFacts.length;
  getElement("rows").replaceChildren(...pageFacts.map(renderRow));
  drawGraph(document.querySelector("svg"), pageFacts, selectFact, focusNode);
  getElement("position").textContent = total
    ? `${start + 1}–${end} of ${total.toLocaleString("en")}`
    : "No facts match.";
  getElement("previous").disabled = start === 0;
  getElement("next").disabled = end === total;
  if (total) selectFact(pageFacts[0]);
  else getElement("evidence").replaceChildren();
}

function renderRow(fact) {
  const cells = [
    ...[fact.head.name, fact.relation, fact.tail.name],
    ...[fact.score.toFixed(2), fact.evidence.length, fact.documentCount],
  ];
  const click = () => selectFact(fact);
  const keydown = (event) => { if (event.key === "Enter") click(); };
  return createHtml(
    "tr",
    { tabindex: 0, "data-fact": fact.index, click, keydown },
    ...cells.map((cell) => createHtml("td", {}, createHtml("bdi", {}, cell))),
  );
}

function selectFact(fact) {
  for (const element of document.querySelectorAll("[data-fact]")) {
    element.classList.toggle("selected", Number(element.dataset.fact) === fact.index);
  }
  const [head, tail] = [fact.head, fact.tail].map((node) => createHtml("bdi", {}, node.name));
  getElement("evidence").replaceChildren(createHtml("h2", {}, head, ` → ${fact.relation} → `, tail));
  appendEvidence(fact, 0);
}

function appendEvidence(fact, start) {
  const end = start + EVIDENCE_BATCH_SIZE;
  const panel = getElement("evidence");
  panel.append(...fact.evidence.slice(start, end).map((item) => renderEvidence(fact, item)));
  if (end >= fact.evidence.length) return;
  const click = (event) => {
    event.target.remove();
    appendEvidence(fact, end);
  };
  panel.append(createHtml("button", { click }, `Show more (${fact.evidence.length - end} left)`));
}

function renderEvidence(fact, [sentence, caption, score, offsets]) {
  const characters = Array.from(sentence); // Offsets count code points, not UTF-16 units.
  const [headStart, headEnd, tailStart, tailEnd] = offsets;
  const boundaries = [...new Set([0, ...offsets, characters.length])].sort((a, b) => a - b);
  const segments = boundaries.slice(0, -1).map((start, index) => {
    const text = characters.slice(start, boundaries[index + 1]).join("");
    const node = (headStart <= start && start < headEnd && fact.head)
      || (tailStart <= start && start < tailEnd && fact.tail);
    return node ? createHtml("mark", { style: node.style, title: node.label }, text) : text;
  });
  return createHtml(
    "blockquote",
    {},
    createHtml("p", { dir: "auto" }, ...segments),
    createHtml("footer", {}, score === null ? caption : `${score.toFixed(2)} · ${caption}`),
  );
}

for (const relation of [...new Set(facts.map((fact) => fact.relation))].sort()) {
  getElement("relation").append(new Option(relation, relation));
}
for (const [label, style] of labelStyles) {
  getElement("legend").append(createHtml("mark", { style }, label));
}
for (const id of ["search", "relation", "threshold", "order"]) {
  getElement(id).addEventListener("input", applyFilters);
}
getElement("focus").addEventListener("click", () => focusNode(null));
getElement("previous").addEventListener("click", () => showPage(state.pageIndex - 1));
getElement("next").addEventListener("click", () => showPage(state.pageIndex + 1));
applyFilters();
