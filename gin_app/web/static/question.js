// The session's question before a step that looks like a slip. Enter and Escape both go back.
import { button } from "./dom.js";
import { openDialog } from "./notices.js";

const dialog = document.getElementById("question");

export function askPerson({ text, yes }, onYes) {
  const agree = () => {
    dialog.close();
    onYes();
  };
  const goBack = button("Go back", () => dialog.close(), { name: "go-back", look: "gold" });
  dialog.querySelector("#question-text").textContent = text;
  dialog.querySelector(".choices").replaceChildren(button(yes, agree, { key: "Y", look: "plain" }), goBack);
  openDialog(dialog);
  goBack.focus();
}
