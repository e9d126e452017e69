// Uses the page as a reader would, and leaves what it saw in the title of the document.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const choose = (id, value) => {
    document.getElementById(id).value = value;
    document.getElementById(id).dispatchEvent(new Event("input"));
    return texts("h2");
  };

  /** The characters whose middles lie on a highlight. */
  const highlighted = (highlight) => {
    const { left, right } = highlight.getBoundingClientRect();
    const node = highlight.closest(".line").querySelector("span").firstChild;
    const range = document.createRange();
    const covered = [...node.data.matchAll(/./gu)].filter((character) => {
      range.setStart(node, character.index);
      range.setEnd(node, character.index + character[0].length);
      const box = range.getBoundingClientRect();
      return left < box.x + box.width / 2 && box.x + box.width / 2 < right;
    });
    return covered.join("");
  };

  const captions = all(".tag").map((tag) => tag.getBoundingClientRect());
  const overlap = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const escapes = (element) => {
    const inner = element.getBoundingClientRect();
    const outer = element.closest("article").getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right || inner.top < outer.top;
  };

  const seen = {
    rows: all("tr").map((row) => [...row.cells].map((cell) => cell.textContent)),
    firstPage: texts("h2"),
    lines: texts(".line > span"),
    highlighted: all(".highlight").map(highlighted),
    false_negative: texts("svg .false_negative text"),
    false_positive: texts("svg .false_positive text"),
    rightToLeft: texts("[dir=rtl] .line > span"),
    overlapping: captions.filter((a) => captions.some((b) => overlap(a, b))).length,
    escaping: all(".tag, .line > span").filter(escapes).length,
    injected: all("b, i, u").length,
  };
  document.getElementById("next").click();
  seen.secondPage = texts("h2");
  seen.withFalseNegatives = choose("outcome", "false_negative");
  seen.withErrors = choose("outcome", "false_negative false_positive");
  seen.withWrongWorksFor = choose("label", "relation/works_for");
  choose("outcome", "");
  choose("label", "");
  seen.searched = choose("search", "FILLER 29");
  document.title = JSON.stringify(seen);
}
