// The tables, the filters and the pages. Only the excerpts of the current page are drawn.

const EXCERPTS_PER_PAGE = 25;
const HUES = [212, 145, 272, 182, 85, 312, 240, 115]; // no red or amber: those mean errors
const PLURALS = { entity: "entities", relation: "relations" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const excerpts = data.documents.flatMap((source, documentIndex) =>
  source.excerpts.map((excerpt, part) => ({ ...excerpt, source, documentIndex, part })),
);
const getLabels = (kind) => data.tables[kind].slice(2).map(([label]) => label);
const hues = new Map(getLabels("entity").map((label, i) => [label, HUES[i % HUES.length]]));
let filteredExcerpts = excerpts;

// The header

function createLabelTable(kind) {
  const [columns, total, ...rows] = data.tables[kind];
  const cells = (name, values) => values.map((value) => html(name, {}, value));
  const createLabelRow = ([label, ...figures]) => {
    const button = html("button", { class: kind, style: `--hue: ${hues.get(label)}` }, label);
    button.onclick = () => {
      const choice = labelChoice(kind, label);
      byId("label").value = byId("label").value === choice ? "" : choice;
      applyFilters();
    };
    return html("tr", {}, html("td", {}, button), ...cells("td", figures));
  };
  const heading = html("tr", {}, ...cells("th", columns));
  const totals = html("tr", { class: "total" }, ...cells("td", total));
  return html("div", {}, html("table", {}, heading, totals, ...rows.map(createLabelRow)));
}

function createLabelOptions(kind) {
  const options = getLabels(kind).map((label) =>
    html("option", { value: labelChoice(kind, label) }, label),
  );
  return html("optgroup", { label: PLURALS[kind] }, ...options);
}

// The filters

/** A label may name both an entity and a relation, so a choice says which. */
const labelChoice = (kind, label) => `${kind}/${label}`;

/** A test of whether a mark has the chosen label and outcome. */
function createMarkFilter() {
  const [label, outcomes] = [byId("label").value, byId("outcome").value];
  return (kind, mark) =>
    (!label || label === labelChoice(kind, mark.label)) &&
    (!outcomes || outcomes.includes(mark.outcome));
}

function applyFilters() {
  const isSelected = createMarkFilter();
  const anyMark = !byId("label").value && !byId("outcome").value;
  const query = byId("search").value.toLowerCase();
  const hasMark = ({ entities, relations }) =>
    entities.some((mark) => isSelected("entity", mark)) ||
    relations.some((mark) => isSelected("relation", mark));
  const hasQuery = ({ text, source }) =>
    text.toLowerCase().includes(query) || source.name.toLowerCase().includes(query);
  filteredExcerpts = excerpts.filter((excerpt) => (anyMark || hasMark(excerpt)) && hasQuery(excerpt));
  goToPage(1);
}

// The pages

function goToPage(requestedPage) {
  const pages = Math.max(1, Math.ceil(filteredExcerpts.length / EXCERPTS_PER_PAGE));
  const page = clamp(Math.floor(requestedPage) || 1, 1, pages);
  Object.assign(byId("page"), { value: page, max: pages });
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pages;
  drawPage();
  scrollTo(0, Math.min(scrollY, byId("labels").offsetTop + byId("labels").offsetHeight));
}

function drawPage() {
  const first = (byId("page").value - 1) * EXCERPTS_PER_PAGE;
  const page = filteredExcerpts.slice(first, first + EXCERPTS_PER_PAGE);
  byId("position").textContent = page.length
    ? `${first + 1}–${first + page.length} of ${filteredExcerpts.length}`
    : "Nothing matches";

  const isSelected = createMarkFilter();
  const scrolled = scrollY;
  byId("excerpts").replaceChildren();
  for (const excerpt of page) {
    const article = createArticle(excerpt);
    byId("excerpts").append(article);
    drawExcerpt(excerpt, article, (kind, mark) => createMarkGroup(excerpt, kind, mark, isSelected));
  }
  scrollTo(0, scrolled);
}

function createArticle({ source, part }) {
  const parts = source.excerpts.length;
  const suffix = parts > 1 ? ` · part ${part + 1} of ${parts}` : "";
  const failure = source.error ? [html("p", { class: "failure" }, source.error)] : [];
  return html("article", {}, html("h2", {}, html("bdi", {}, source.name), suffix), ...failure);
}

function createMarkGroup({ documentIndex }, kind, mark, isSelected) {
  const group = svg("g", { class: `${kind} ${mark.outcome}` }, svg("title", {}, formatTooltip(mark)));
  group.classList.toggle("dimmed", !isSelected(kind, mark));
  group.dataset.mark = `${documentIndex}-${kind}-${mark.id}`;
  if (kind === "entity") group.style.setProperty("--hue", hues.get(mark.label) ?? HUES[0]);

  // Hovering over a mark highlights all of its fragments, and a relation's arguments.
  const ends = kind === "relation" ? [mark.head, mark.tail] : [];
  const related = [group.dataset.mark, ...ends.map(({ id }) => `${documentIndex}-entity-${id}`)];
  const selector = related.map((name) => `[data-mark="${name}"]`).join();
  const point = (on) => () =>
    document.querySelectorAll(selector).forEach((fragment) => fragment.classList.toggle("pointed", on));
  group.onpointerenter = point(true);
  group.onpointerleave = point(false);
  return group;
}

function formatTooltip({ label, head, tail, outcome, score }) {
  const subject = head ? `${head.text} — ${label} — ${tail.text}` : label;
  const lines = [subject, outcome !== "unscored" && outcome.replace("_", " "), score && `score ${score}`];
  return lines.filter(Boolean).join("\n");
}

// The start

document.title = byId("title").textContent = data.title;
document.body.classList.toggle("scored", data.scored);
const documents = data.documents.length;
byId("summary").textContent = `${documents} ${documents === 1 ? "document" : "documents"}`;
for (const kind of Object.keys(PLURALS).filter((kind) => getLabels(kind).length)) {
  byId("labels").append(createLabelTable(kind));
  byId("label").append(createLabelOptions(kind));
}
for (const id of ["label", "outcome", "search"]) byId(id).oninput = applyFilters;
byId("page").onchange = () => goToPage(byId("page").valueAsNumber);
byId("previous").onclick = () => goToPage(byId("page").valueAsNumber - 1);
byId("next").onclick = () => goToPage(byId("page").valueAsNumber + 1);
onresize = drawPage;
applyFilters();
