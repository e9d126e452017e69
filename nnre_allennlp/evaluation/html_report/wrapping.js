// Each line needs its own room for tags and arrows, so a text is drawn line by line. The browser
// knows where every script may break: it wraps a probe, and we read the breaks off that.

const PROBE_LINE_HEIGHT = 60; // as in style.css
const MAX_UNBROKEN_LENGTH = 40;

/** The [start, end] of each line that an excerpt takes in a container. */
function wrap(excerpt, container) {
  const probe = html("div", { class: "probe" }, protectEntitySpaces(excerpt));
  container.append(probe);
  const top = probe.getBoundingClientRect().top;
  const getLine = (offset) => {
    const [box] = textRange(probe.firstChild, offset, offset + 1).getClientRects();
    return box ? Math.floor((box.top + box.height / 2 - top) / PROBE_LINE_HEIGHT) : -1;
  };

  const lines = [];
  for (let start = 0; start < excerpt.text.length;) {
    const line = getLine(start);
    const end = findFirst(start + 1, excerpt.text.length, (offset) => getLine(offset) > line);
    lines.push([start, end]);
    start = end;
  }
  probe.remove();
  return lines;
}

/** The text with no-break spaces inside short entities, and with only "\n" to end a line. */
function protectEntitySpaces({ text, entities }) {
  const units = text.replace(/[^\S\n\u00a0\u3000]/g, " ").split("");
  for (const { start, end } of entities) {
    if (end - start > MAX_UNBROKEN_LENGTH) continue;
    for (let offset = start; offset < end; offset++) {
      if (units[offset] === " ") units[offset] = "\u00a0";
    }
  }
  return units.join("");
}

/** Binary search for the first number in [low, high) that passes the test, else `high`. */
function findFirst(low, high, test) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
