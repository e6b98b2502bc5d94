// The menu: settings and statistics.
import { get } from "./api.js";
import { el, grid } from "./dom.js";

const dialog = document.getElementById("menu");
const form = document.getElementById("settings");
const fields = form.elements;
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function offer(select, options, chosen) {
  select.replaceChildren(...options.map(([value, label]) => el("option", { value }, label)));
  select.value = chosen;
}

function statistics(standings) {
  if (!standings.length) return el("p", {}, "Finish a hand, and it will be counted here.");
  const rows = standings.map((each) => [
    each.title,
    `${each.games_won} of ${each.games}`,
    `${each.hands_won} of ${each.hands}`,
    each.gins,
    each.undercuts,
    `${each.points}:${each.points_against}`,
  ]);
  const headings = ["Against", "Games won", "Hands won", "Gins", "Under\u00adcuts", "Points"];
  return el("div", { class: "scroll" }, grid(headings, rows));
}

export async function openMenu(settings, act) {
  const [menu, standings] = await Promise.all([get("menu"), get("statistics")]);
  const paces = Object.entries(menu.paces).map(([name, seconds]) => [seconds, capital(name)]);
  if (!paces.some(([seconds]) => seconds === settings.pace)) paces.push([settings.pace, `${settings.pace} s`]);
  offer(fields.pace, paces, settings.pace);
  offer(fields.opponent, menu.opponents, settings.opponent);
  offer(fields.preset, Object.keys(menu.presets).map((name) => [name, name]), settings.preset);
  fields.sort.value = settings.sort;
  fields.big_gin.checked = settings.big_gin;
  Object.assign(fields.target, { value: settings.target, max: menu.max_target });
  fields.unit.value = settings.single_hands ? "hand" : "game";
  fields.target.disabled = settings.single_hands;
  fields.unit.onchange = () => (fields.target.disabled = fields.unit.value === "hand");
  fields.preset.onchange = () => (fields.big_gin.checked = menu.presets[fields.preset.value].big_gin);

  const comforts = () => ({ pace: Number(fields.pace.value), sort: fields.sort.value });
  document.getElementById("comforts").onchange = () => act.adjust(comforts());
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    act.newGame({
      ...comforts(),
      opponent: fields.opponent.value,
      preset: fields.preset.value,
      target: fields.target.disabled ? settings.target : Number(fields.target.value),
      single_hands: fields.target.disabled,
      big_gin: fields.big_gin.checked,
    });
  };
  document.getElementById("statistics").replaceChildren(statistics(standings));
  document.getElementById("close-menu").onclick = () => dialog.close();
  if (!dialog.open) dialog.showModal();
}
