// Elements are built from nodes and never from markup, so users' text always stays text.

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(name, attributes = {}, ...children) {
  return populateElement(document.createElement(name), attributes, children);
}

function svg(name, attributes = {}, ...children) {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

function textRange(textNode, start, end) {
  const range = document.createRange();
  range.setStart(textNode, start);
  range.setEnd(textNode, end);
  return range;
}
