// Operates the facts page, and stores the observations in the title as JSON.
{
  const getTexts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
  const click = (selector) => document.querySelector(selector).dispatchEvent(new Event("click"));
  const setInput = (id, value) => {
    document.getElementById(id).value = value;
    document.getElementById(id).dispatchEvent(new Event("input"));
    return getTexts("#position")[0];
  };
  const results = {
    firstPage: getTexts("#position")[0],
    elementCount: document.querySelectorAll("*").length,
    highlights: getTexts("#evidence mark"),
    sentence: getTexts("#evidence p")[0],
    injectedCount: document.querySelectorAll("b").length,
    hasFiniteLayout: !document.getElementById("graph").innerHTML.includes("NaN"),
  };
  click("#next");
  results.secondPage = getTexts("#position")[0];
  click(".edge:nth-child(2)");
  results.edgeHighlights = getTexts("#evidence mark");
  results.selectedRow = getTexts("tr.selected td");
  click(".node");
  results.focused = getTexts("#position")[0];
  click("#focus");
  results.searched = setInput("search", "WORKER 49999");
  results.noMatch = setInput("search", "absent");
  setInput("search", "");
  results.filtered = setInput("relation", "<b>owns</b>");
  document.title = JSON.stringify(results);
}
