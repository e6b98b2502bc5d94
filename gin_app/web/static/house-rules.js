// A control for each rule that the server lists. They are sent back as rule text.
import { el } from "./dom.js";

const folder = document.getElementById("house-rules");
const controls = () => [...folder.querySelectorAll("[name]")];

function labelled({ name, label, options, bounds }) {
  if (bounds) {
    const [min, max] = bounds;
    return el("label", {}, label, el("input", { name, type: "number", min, max, required: true }));
  }
  if (!options.length) return el("label", { class: "tick" }, el("input", { name, type: "checkbox" }), label);
  return el("label", {}, label, el("select", { name }, options.map(([value, words]) => el("option", { value }, words))));
}

/** They start folded away, unless the game in play departs from its preset. */
export function offerHouseRules(rules, inPlay, preset) {
  folder.lastElementChild.replaceChildren(...rules.map(labelled));
  folder.open = rules.some(({ name }) => inPlay[name] !== preset[name]);
  setHouseRules(inPlay);
}

export function setHouseRules(values) {
  for (const control of controls()) control[control.type === "checkbox" ? "checked" : "value"] = values[control.name];
}

export function ruleText(preset) {
  const written = ({ type, checked, valueAsNumber, value }) => ({ checkbox: checked, number: value && valueAsNumber })[type] ?? value;
  return `${preset}:${controls().map((control) => `${control.name}=${written(control)}`).join(";")}`;
}
