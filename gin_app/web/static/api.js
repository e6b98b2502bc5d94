// The server's JSON.

/** The server answered, and said no. Any other error means that it could not be reached. */
export class Refusal extends Error {}

async function read(response) {
  const body = await response.json();
  // A conflict means that the page was behind the table. Its body is the position now.
  if (response.ok || response.status === 409) return body;
  throw new Refusal(body.error);
}

export async function get(path) {
  return read(await fetch(`api/${path}`));
}

export async function send(command) {
  const headers = { "Content-Type": "application/json" };
  return read(await fetch("api/command", { method: "POST", headers, body: JSON.stringify(command) }));
}
