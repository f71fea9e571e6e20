// @ts-check
// Keeps a page up to date, copies the brief, and remembers the local secret. Every page works without this.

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

/** @type {() => boolean} While something is ticked, the page stays the one that its reader is deciding on. */
const isDeciding = () => document.querySelector("[name=pick]:checked") !== null;

/**
 * @param {HTMLElement} main
 * @returns {Promise<void>}
 */
async function follow(main) {
  for (let shown = main.innerHTML; Number(main.dataset.refresh) > 0; ) {
    await new Promise((resume) => setTimeout(resume, Number(main.dataset.refresh) * 1000));
    if (document.hidden || isDeciding()) continue;
    const answer = await fetch(location.href, { headers: { "X-Refresh": "1" } }).catch(() => null);
    if (!answer || answer.status >= 502) continue; // any other refusal has a page that says why
    const page = new DOMParser().parseFromString(await answer.text().catch(() => ""), "text/html");
    const newer = mainOf(page);
    if (!newer || newer.innerHTML === shown || isDeciding()) continue;
    shown = newer.innerHTML;
    replace(main, newer);
    if (page.title !== document.title) document.getElementById("news")?.replaceChildren(page.title);
    document.title = page.title;
  }
}

/**
 * Copies the text that a button names. Where the browser allows no clipboard, it selects the text instead.
 * @param {HTMLElement} button
 * @returns {Promise<void>}
 */
async function copy(button) {
  const source = document.getElementById(button.dataset.copy ?? "");
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    source.closest("details")?.setAttribute("open", "");
    source.focus();
    getSelection()?.selectAllChildren(source);
  }
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.copy) copy(target);
});

// Unlike a cookie, this tab's storage isn't shared with other ports of the same host.
document.addEventListener("change", ({ target }) => {
  const secret = document.querySelector("input[name=secret]");
  if (!(secret instanceof HTMLInputElement)) return;
  if (target === secret) sessionStorage.setItem("secret", secret.value);
  else secret.value ||= sessionStorage.getItem("secret") ?? "";
});

const main = mainOf(document);
if (main) follow(main);
