// Where the tags and arrows of one line go. x runs from the line's left edge, and y from the top
// of its text, so everything above the text has a negative y.

const TAG_HEIGHT = 16;
const TAG_LANE = 23;
const ARROW_LANE = 18;
const STUB_LENGTH = 13;
const GAP = 3;
const SIGNS = { false_negative: "− ", false_positive: "+ " };

const measuringContext = document.createElement("canvas").getContext("2d");
measuringContext.font = "11px system-ui, sans-serif"; // as in style.css

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const captionWidth = (text) => measuringContext.measureText(text).width + 10;
const middle = ({ left, right }) => (left + right) / 2;

/** A caption's box, as near to `center` as the line's width allows. */
function captionBox(text, center, lineWidth) {
  const width = captionWidth(text);
  const left = clamp(center - width / 2, 0, lineWidth - width);
  return { text, left, right: left + width };
}

const getCaption = (mark) => (SIGNS[mark.outcome] ?? "") + mark.label;

/** Give each item the lowest lane where it touches no other, the narrowest first. */
function assignLanes(items) {
  const lanes = [];
  for (const item of [...items].sort((a, b) => a.right - a.left - (b.right - b.left))) {
    const clear = (other) => other.right + GAP <= item.left || item.right + GAP <= other.left;
    const free = lanes.findIndex((lane) => lane.every(clear));
    item.lane = free < 0 ? lanes.push([]) - 1 : free;
    lanes[item.lane].push(item);
  }
  return lanes.length;
}

function extent(boxes) {
  return {
    left: Math.min(...boxes.map((box) => box.left)),
    right: Math.max(...boxes.map((box) => box.right)),
  };
}

/** Tags for fragments of entities. A fragment has several boxes where its text changes direction. */
function layOutTags(fragments, lineWidth) {
  const tags = fragments.map((fragment) => {
    const caption = captionBox(getCaption(fragment.entity), middle(extent(fragment.boxes)), lineWidth);
    return { ...fragment, caption, ...extent([caption, ...fragment.boxes]), ports: [] };
  });
  const height = assignLanes(tags) * TAG_LANE;
  for (const tag of tags) tag.top = -(tag.lane + 1) * TAG_LANE + 2 * GAP;
  return { tags, height };
}

/**
 * Arrows for the relations with an argument among `tags`, above `floor`. Where the other argument
 * is on another line, the arrow ends in a caption that quotes it.
 */
function layOutArrows(relations, tags, floor, lineWidth) {
  const anchors = new Map(tags.filter((tag) => tag.first).map((tag) => [tag.entity.id, tag]));
  const arrows = relations
    .map((relation) => ({
      relation,
      head: { tag: anchors.get(relation.head.id) },
      tail: { tag: anchors.get(relation.tail.id) },
    }))
    .filter(({ head, tail }) => head.tag || tail.tag);

  spreadPorts(arrows, tags);
  for (const arrow of arrows) {
    arrow.ports = [arrow.head, arrow.tail].filter((port) => port.tag);
    const span = extent(arrow.ports.map(({ x }) => ({ left: x, right: x })));
    arrow.caption =
      arrow.ports.length === 2
        ? arcCaption(getCaption(arrow.relation), span, lineWidth)
        : captionBeside(formatStubText(arrow), span, STUB_LENGTH, lineWidth);
    Object.assign(arrow, extent([span, arrow.caption]));
  }
  const lanes = assignLanes(arrows);
  for (const arrow of arrows) arrow.y = -floor - (arrow.lane + 1) * ARROW_LANE;
  return { arrows, height: lanes && lanes * ARROW_LANE + TAG_HEIGHT / 2 };
}

/** Spread the arrows' ends along each tag, in the order in which they do not cross. */
function spreadPorts(arrows, tags) {
  for (const { head, tail } of arrows) {
    for (const [port, other] of [
      [head, tail],
      [tail, head],
    ]) {
      if (!port.tag) continue;
      const reach = other.tag ? middle(other.tag.caption) - middle(port.tag.caption) : 0;
      port.order = reach ? 1 / reach : 0; // near left, far left, far right, near right
      port.tag.ports.push(port);
    }
  }
  for (const { ports, caption, lane } of tags) {
    ports.sort((a, b) => a.order - b.order);
    const step = (caption.right - caption.left) / (ports.length + 1);
    const first = lane % 2 ? 1.4 : 1; // or the legs of two tags on one span would coincide
    ports.forEach((port, index) => (port.x = caption.left + (first + index) * step));
  }
}

/** On the arc, unless it would hide it. */
function arcCaption(text, span, lineWidth) {
  const fits = captionWidth(text) + 4 * GAP < span.right - span.left;
  return fits ? captionBox(text, middle(span), lineWidth) : captionBeside(text, span, 1, lineWidth);
}

/** On the side of `span` that has more room. */
function captionBeside(text, span, distance, lineWidth) {
  const offset = distance + captionWidth(text) / 2;
  const center = middle(span) < lineWidth / 2 ? span.right + offset : span.left - offset;
  return captionBox(text, center, lineWidth);
}

/** The label of an arrow with one end on this line, and where the other end is. */
function formatStubText({ relation, head }) {
  const [here, there] = head.tag ? [relation.head, relation.tail] : [relation.tail, relation.head];
  const isolated = (text) => `\u2068${text}\u2069`; // right-to-left text must not reorder the rest
  return `${isolated(getCaption(relation))} ${there.id > here.id ? "↓" : "↑"} ${isolated(there.text)}`;
}
