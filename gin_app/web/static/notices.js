// Messages for the person. They lie on top of whatever is open.
import { button, el } from "./dom.js";

const BRIEF_MS = 4000;
const notices = document.getElementById("notices");
const connection = el("p", { class: "trouble" });

export function notify(text, { brief = false } = {}) {
  if ([...notices.children].some((shown) => shown.firstChild.textContent === text)) return;
  const notice = el("p", {}, text, button("OK", () => notice.remove(), { look: "plain" }));
  notices.append(notice);
  if (brief) setTimeout(() => notice.remove(), BRIEF_MS);
}

/** What was said of one game is not true of the next. */
export function clearNotices() {
  notices.replaceChildren(...(connection.isConnected ? [connection] : []));
}

/** Say what is wrong with the connection, or with null that nothing is. */
export function trouble(text) {
  if (!text) return connection.remove();
  if (connection.isConnected && connection.textContent === text) return;
  connection.textContent = text;
  notices.prepend(connection);
}

/** A modal dialog covers all that is outside it, so the notices move in. */
export function openDialog(dialog) {
  const follow = () => ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).prepend(notices);
  if (!dialog.open) dialog.showModal();
  dialog.addEventListener("close", follow, { once: true });
  follow();
}
