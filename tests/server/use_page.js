// Submits the form three times, and writes the page's state after each into the title.

async function usePage(text, token) {
  const select = (selector) => [...document.querySelectorAll(selector)];
  const getTexts = (selector) => select(selector).map((element) => element.textContent);
  const [textArea, tokenInput, statusLine] = select("#text, #token, #status");

  async function submitForm(textValue, tokenValue) {
    [textArea.value, tokenInput.value] = [textValue, tokenValue];
    select("form button")[0].click();
    await new Promise((resolve) =>
      new MutationObserver(resolve).observe(statusLine, { childList: true }),
    );
    return {
      status: statusLine.textContent,
      isTokenVisible: tokenInput.checkVisibility(),
      lines: getTexts(".line > span"),
      captions: getTexts("svg text"),
      arrowheadCount: select(".arrowhead").length,
      injectedCount: select("b").length,
    };
  }

  document.title = JSON.stringify([
    await submitForm(text, ""),
    await submitForm(text, token),
    await submitForm(text.repeat(100), token),
  ]);
}
