// The menu: settings, other games and statistics.
import { get } from "./api.js";
import { button, el, grid } from "./dom.js";
import { offerHouseRules, ruleText, setHouseRules } from "./house-rules.js";
import { openDialog } from "./notices.js";
import { offerOpponents } from "./opponents.js";

const byId = (id) => document.getElementById(id);
const [dialog, form] = [byId("menu"), byId("settings")];
const fields = form.elements;
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function offer(select, options, chosen) {
  select.replaceChildren(...options.map(([value, label]) => el("option", { value }, label)));
  select.value = chosen;
}

function statistics({ standings, statistics_remark: remark, weeks_title, weeks: [columns, ...weeks] }) {
  const rows = standings.map((each) => [
    each.title,
    `${each.games_won} of ${each.games}`,
    `${each.hands_won} of ${each.hands}`,
    each.gins,
    each.undercuts,
    each.points,
    each.points_against,
  ]);
  const headings = ["Against", "Games won", "Hands won", "Gins", "Under\u00adcuts", "Your points", "Their points"];
  return [
    remark && el("p", {}, remark),
    rows.length > 0 && el("div", { class: "scroll" }, grid(headings, rows)),
    columns && [el("h3", {}, weeks_title), el("div", { class: "scroll" }, grid(columns, weeks))],
  ];
}

function coaching(act) {
  const file = byId("record");
  file.onchange = () => {
    if (file.files[0]) act.openRecord(file.files[0]);
    file.value = "";
  };
  const offers = { "Past games": () => act.pastGames(), "Practise my mistakes": act.practise, "Set up a position": act.setUp, "Open a record": () => file.click() };
  return Object.entries(offers).map(([label, action]) => button(label, action, { name: label, look: "plain" }));
}

function otherGames(unfinished, hasLastGame, act) {
  const line = (label, verb, name, action, ...more) =>
    el("li", {}, el("span", {}, label), button(verb, action, { name, look: "plain" }), more);
  const remove = (name) => button("Remove", () => act.removeGame(name), { name: `remove-${name}`, look: "plain" });
  const lines = [
    ...(hasLastGame ? [line("The last game that you finished", "Show", "last-game", act.showLastGame)] : []),
    ...unfinished.map(({ name, label }) => line(label, "Resume", name, () => act.resume(name), remove(name))),
  ];
  return lines.length > 0 && [el("h3", {}, "Your other games"), el("ul", { class: "scroll" }, lines)];
}

/** Describe the rules that the form now holds. A reply that has been overtaken is dropped. */
async function describeRules() {
  const written = () => `${ruleText(fields.preset.value)};big_gin=${fields.big_gin.checked}`;
  const asked = written();
  const words = await get(`rules-in-words?rules=${encodeURIComponent(asked)}`).catch(() => "");
  if (asked === written()) byId("preset-summary").textContent = words;
}

function fillNewGame(menu, act) {
  const { settings, rules } = menu;
  const { preset } = rules;
  offerOpponents(fields.opponent, byId("opponent-words"), menu.about, settings.opponent);
  offer(fields.preset, Object.entries(menu.presets).map(([name, { title }]) => [name, title]), preset);
  offerHouseRules(menu.house_rules, rules, menu.presets[preset]);
  fields.big_gin.checked = settings.big_gin;
  Object.assign(fields.target, { value: settings.target, max: menu.max_target });
  fields.unit.value = settings.single_hands ? "hand" : "game";
  fields.target.disabled = settings.single_hands;
  byId("preset-summary").textContent = menu.summary;
  fields.unit.onchange = () => (fields.target.disabled = fields.unit.value === "hand");
  fields.preset.onchange = () => {
    setHouseRules(menu.presets[fields.preset.value]);
    fields.big_gin.checked = menu.presets[fields.preset.value].big_gin;
    describeRules();
  };
  fields.big_gin.onchange = byId("house-rules").oninput = describeRules;
  form.onsubmit = (event) => {
    event.preventDefault();
    act.newGame({
      opponent: fields.opponent.value,
      preset: ruleText(fields.preset.value),
      target: fields.target.disabled ? settings.target : Number(fields.target.value),
      single_hands: fields.target.disabled,
      big_gin: fields.big_gin.checked,
    });
  };
}

/** Show the pace and the sort that the server has, whatever was asked for. */
export function showDisplaySettings({ pace, sort }) {
  if (![...fields.pace.options].some(({ value }) => Number(value) === pace)) {
    fields.pace.append(el("option", { value: pace }, `${pace} s`));
  }
  fields.pace.value = pace;
  fields.sort.value = sort;
}

export function openMenu({ settings, has_last_game }, menu, act) {
  offer(fields.pace, Object.entries(menu.paces).map(([name, seconds]) => [seconds, capital(name)]));
  showDisplaySettings(settings);
  fields.pace.onchange = () => act.adjust({ pace: Number(fields.pace.value) });
  fields.sort.onchange = () => act.adjust({ sort: fields.sort.value });
  fillNewGame(menu, act);
  byId("coaching").replaceChildren(...coaching(act));
  byId("games").replaceChildren(el("div", {}, otherGames(menu.unfinished, has_last_game, act)));
  byId("statistics").replaceChildren(el("div", {}, statistics(menu)));
  byId("close-menu").onclick = closeMenu;
  openDialog(dialog);
}

export const closeMenu = () => dialog.close();
