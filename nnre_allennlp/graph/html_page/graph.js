// Element construction and the graph. Nothing parses markup, so users' text stays text.

const WIDTH = 720, ROW_HEIGHT = 30;
// Heads are on the left, tails on the right, and nodes that are both in between.
const COLUMNS = [
  { x: 165, caption: { dx: -12, dy: 4, class: "left" } },
  { x: 360, caption: { dy: -11 } },
  { x: 555, caption: { dx: 12, dy: 4, class: "right" } },
];
const MAX_CAPTION_LENGTH = 24;

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

function createHtml(tag, attributes, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

function createSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return populateElement(element, attributes, children);
}

function truncateCaption(text) {
  const characters = Array.from(text);
  if (characters.length <= MAX_CAPTION_LENGTH) return text;
  return `${characters.slice(0, MAX_CAPTION_LENGTH - 1).join("")}…`;
}

function findComponents(facts) {
  const components = new Map();
  for (const { head, tail } of facts) {
    const merged = [...new Set([head, tail].flatMap((node) => components.get(node) ?? [node]))];
    for (const node of merged) components.set(node, merged);
  }
  return new Set(components.values());
}

// Stacks the connected components. Returns the height, and a Map from node to {x, y, caption}.
function computeLayout(facts) {
  const heads = new Set(facts.map((fact) => fact.head));
  const tails = new Set(facts.map((fact) => fact.tail));
  const getColumn = (node) => COLUMNS[1 + tails.has(node) - heads.has(node)];
  const points = new Map();
  let height = ROW_HEIGHT / 2;
  for (const component of findComponents(facts)) {
    const columns = Map.groupBy(component, getColumn);
    const rowCount = Math.max(...[...columns.values()].map((nodes) => nodes.length));
    for (const [column, nodes] of columns) {
      const spacing = (rowCount * ROW_HEIGHT) / nodes.length;
      nodes.forEach((node, row) => points.set(node, { ...column, y: height + (row + 0.5) * spacing }));
    }
    height += rowCount * ROW_HEIGHT;
  }
  return { points, height: height + ROW_HEIGHT };
}

// `parallelIndex` counts the previous edges with the same endpoints, and increases the curvature.
function drawEdge(fact, head, tail, parallelIndex, onSelect) {
  const length = Math.hypot(tail.x - head.x, tail.y - head.y);
  const offset = (head.x === tail.x ? 50 : 0) + 26 * parallelIndex;
  const x = (head.x + tail.x) / 2 + (length ? (offset * (head.y - tail.y)) / length : 0);
  const y = (head.y + tail.y) / 2 + (length ? (offset * (tail.x - head.x)) / length : offset);
  const curve = length ? `Q${x} ${y}` : `C${x - 35} ${y} ${x + 35} ${y}`;
  const d = `M${head.x} ${head.y}${curve} ${tail.x} ${tail.y}`;
  const middle = { x: (head.x + tail.x) / 4 + x / 2, y: (head.y + tail.y) / 4 + y / 2 + 3 };
  return createSvg(
    "g",
    { class: "edge", "data-fact": fact.index, click: () => onSelect(fact) },
    createSvg("path", { d, class: "hit-area" }),
    createSvg("path", { d, class: "line" }),
    createSvg("text", middle, truncateCaption(fact.relation)),
  );
}

function drawGraph(svg, facts, onSelectFact, onSelectNode) {
  const { points, height } = computeLayout(facts);
  const edges = facts.map((fact, index) => {
    const isParallel = (other) => other.head === fact.head && other.tail === fact.tail;
    const parallelIndex = facts.slice(0, index).filter(isParallel).length;
    const [head, tail] = [points.get(fact.head), points.get(fact.tail)];
    return drawEdge(fact, head, tail, parallelIndex, onSelectFact);
  });
  const nodes = [...points].map(([node, { x, y, caption }]) => createSvg(
    "g",
    { class: "node", style: node.style, click: () => onSelectNode(node) },
    createSvg("title", {}, `${node.name} (${node.label})`),
    createSvg("circle", { cx: x, cy: y, r: 7 }),
    createSvg("text", { x, y, ...caption }, truncateCaption(node.name)),
  ));
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
  svg.querySelector("#graph").replaceChildren(...edges, ...nodes);
}
