// The rules page's figures come from the server's presets, so that the two cannot disagree.
import { get } from "./api.js";
import { grid } from "./dom.js";

const SHUTOUTS = { bonus: (rules) => rules.shutout_bonus, double: () => "doubles", none: () => "–" };
const ROWS = {
  "Knock limit": (rules) => (rules.oklahoma ? "upcard" : rules.knock_limit || "gin only"),
  Gin: (rules) => rules.gin_bonus,
  "Big gin": (rules) => (rules.big_gin ? rules.big_gin_bonus : "off"),
  Undercut: (rules) => rules.undercut_bonus,
  "Game bonus": (rules) => rules.game_bonus,
  Shutout: (rules) => SHUTOUTS[rules.shutout](rules),
  "Line bonus": (rules) => rules.line_bonus,
  "Next dealer": (rules) => rules.next_dealer,
};

const { presets } = await get("menu");
const rows = Object.entries(ROWS).map(([name, of]) => [name, ...Object.values(presets).map(of)]);
document.getElementById("presets").append(grid(["Preset", ...Object.keys(presets)], rows));
