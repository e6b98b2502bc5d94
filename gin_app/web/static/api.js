// The server's JSON, and word of whether the server is there.
import { trouble } from "./notices.js";

const PATIENCE_MS = 3000;
const THINKING = { paths: /^(hint|analyse|answer|review|summary|verdict|cards|record)/, ms: 60_000 };
const GONE = "The table cannot be reached. Your game is saved: run gin play --web again.";
const SLOW = "The table is not answering: it is busy, or has been suspended. Your game is saved.";

/** The server answered, and said no. */
export class Refusal extends Error {}

/** The server did not answer. */
export class Unreachable extends Error {}

async function request(path, options) {
  // A request is never given up: a server that is woken may still carry it out.
  const timer = setTimeout(() => trouble(SLOW), THINKING.paths.test(path) ? THINKING.ms : PATIENCE_MS);
  let response, body;
  try {
    response = await fetch(`api/${path}`, options);
    body = await response.text();
  } catch {
    trouble(GONE);
    throw new Unreachable();
  } finally {
    clearTimeout(timer);
  }
  trouble(null);
  // A conflict means that the page was behind the table. Its body is the position now.
  if (response.status === 409) return { ...JSON.parse(body), stale: true };
  if (response.ok) return JSON.parse(body);
  throw new Refusal(response.headers.get("Content-Type") === "application/json" ? JSON.parse(body).error : body);
}

export const get = (path) => request(path);

const postAs = (type, path, body) => request(path, { method: "POST", headers: { "Content-Type": type }, body });

export const post = (path, content) => postAs("application/json", path, JSON.stringify(content));
export const upload = (path, bytes) => postAs("application/octet-stream", path, bytes);
export const send = (command) => post("command", command);
