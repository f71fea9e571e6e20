// @ts-check
// Keeps a page up to date. Every page works without this.

/** @type {(page: Document) => HTMLElement | null} */
const mainOf = (page) => page.querySelector("main");

/**
 * Puts newer content in place, and keeps what the reader has opened and focused.
 * @param {HTMLElement} main
 * @param {HTMLElement} newer
 * @returns {void}
 */
function replace(main, newer) {
  const focusable = () => [...main.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = focusable().find((element) => element === document.activeElement)?.outerHTML;
  const opened = [...main.querySelectorAll("details[open][id]")].map((details) => details.id);
  main.replaceChildren(...newer.childNodes);
  main.dataset.refresh = newer.dataset.refresh;
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  const again = focusable().find((element) => element.outerHTML === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} main
 * @returns {Promise<void>}
 */
async function follow(main) {
  for (let shown = main.innerHTML; Number(main.dataset.refresh) > 0; ) {
    await new Promise((resume) => setTimeout(resume, Number(main.dataset.refresh) * 1000));
    if (document.hidden) continue;
    const answer = await fetch(location.href).catch(() => null);
    if (!answer || answer.status >= 502) continue; // any other refusal has a page that says why
    const page = new DOMParser().parseFromString(await answer.text().catch(() => ""), "text/html");
    const newer = mainOf(page);
    if (!newer || newer.innerHTML === shown) continue;
    shown = newer.innerHTML;
    replace(main, newer);
    if (page.title !== document.title) document.getElementById("news")?.replaceChildren(page.title);
    document.title = page.title;
  }
}

const main = mainOf(document);
if (main) follow(main);
