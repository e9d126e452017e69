// An excerpt as lines of plain text, each with an SVG of highlights, tags and arrows behind it.
// The text is never split into elements, so joined letters and mixed directions stay intact.

const TEXT_HEIGHT = 26; // as in style.css
const CORNER = 6;

/** `createGroup(kind, mark)` gives the element that a mark is drawn into. */
function drawExcerpt(excerpt, container, createGroup) {
  const body = html("div", { dir: excerpt.direction });
  container.append(body);
  const started = new Set(excerpt.entities.filter((entity) => entity.continued));

  for (const [start, end] of wrap(excerpt, body)) {
    const words = html(
      "span",
      {},
      excerpt.text
        .slice(start, end)
        .replace(/[^\S\u3000]/g, " ")
        .trimEnd(),
    );
    const line = html("div", { class: "line" }, words);
    body.append(line);

    const fragments = [];
    for (const entity of excerpt.entities) {
      if (entity.end <= start || end <= entity.start) continue;
      const boxes = getBoxes(line, entity.start - start, entity.end - start);
      fragments.push({ entity, boxes, first: !started.has(entity) });
      started.add(entity);
    }
    if (fragments.length) drawMarks(line, fragments, excerpt.relations, createGroup);
  }
}

/** Where a stretch of a line's text lies. Whitespace at the line's end has no width. */
function getBoxes(line, start, end) {
  const text = line.querySelector("span").firstChild;
  const range = textRange(text, clamp(start, 0, text.length), clamp(end, 0, text.length));
  const origin = line.getBoundingClientRect().left;
  const boxes = [...range.getClientRects()].sort((a, b) => a.left - b.left);
  const joined = [];
  for (const { left, right } of boxes) {
    const last = joined.at(-1);
    if (last && left - origin - last.right < 1) last.right = right - origin;
    else joined.push({ left: left - origin, right: right - origin });
  }
  return joined.length ? joined : [{ left: 0, right: 0 }];
}

function drawMarks(line, fragments, relations, createGroup) {
  const { tags, height: floor } = layOutTags(fragments, line.clientWidth);
  const { arrows, height } = layOutArrows(relations, tags, floor, line.clientWidth);
  const canvas = svg("svg");
  const draw = (kind, mark, shapes) => canvas.append(populateElement(createGroup(kind, mark), {}, shapes));

  // From the back, so that no arrow runs through a caption.
  for (const arrow of arrows.sort((a, b) => b.lane - a.lane)) {
    draw("relation", arrow.relation, createArrowShapes(arrow));
  }
  for (const tag of tags.sort((a, b) => b.lane - a.lane))
    draw("entity", tag.entity, createTagShapes(tag));
  line.prepend(canvas);
  line.style.paddingTop = `${floor + height + 8}px`;
}

function createTagShapes({ boxes, caption, top }) {
  const y = top + TAG_HEIGHT / 2;
  const spans = boxes.flatMap(({ left, right }) => [
    svg("rect", {
      class: "highlight",
      x: left - 1,
      y: 1,
      width: right - left + 2,
      height: TEXT_HEIGHT - 2,
      rx: 3,
    }),
    svg("path", { class: "stroke", d: `M ${left} ${y + 7} V ${y} H ${right} v 7` }),
  ]);
  return [...spans, ...createCaptionShapes(caption, y)];
}

function createArrowShapes({ relation, head, tail, ports, caption, y }) {
  const turn = ports.length === 2 ? (head.x + tail.x) / 2 : middle(caption);
  const legs = ports.map(({ x, tag }) => {
    const corner = x + clamp(turn - x, -CORNER, CORNER);
    const d = `M ${x} ${tag.top} V ${y + CORNER} Q ${x} ${y} ${corner} ${y} H ${turn}`;
    return svg("path", { class: "stroke", d });
  });
  const tips = ports
    .filter((port) => port === tail || relation.symmetric)
    .map(({ x, tag }) =>
      svg("path", { class: "arrowhead", d: `M ${x} ${tag.top} l -3.5 -6 h 7 z` }),
    );
  return [...legs, ...tips, ...createCaptionShapes(caption, y)];
}

function createCaptionShapes({ text, left, right }, y) {
  return [
    svg("rect", {
      class: "tag",
      x: left,
      y: y - TAG_HEIGHT / 2,
      width: right - left,
      height: TAG_HEIGHT,
      rx: 4,
    }),
    svg("text", { x: (left + right) / 2, y }, text),
  ];
}
