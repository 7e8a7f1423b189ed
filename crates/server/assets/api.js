// Calls to the service.

const ATTEMPTS = 4;

/** A refusal: a list of `{path, message}`, in which a fault may also name its `input`. */
export class Refusal extends Error {
  constructor(faults) {
    super(faults[0].message);
    this.faults = faults;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Sends JSON or a file, and gives the response. It retries under one key, so nothing is done twice. */
export async function send(method, address, body) {
  const isFile = body instanceof Blob;
  const headers = {
    "content-type": isFile ? "application/octet-stream" : "application/json",
    "idempotency-key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
  };
  const request = { method, headers, body: isFile ? await contents(body) : JSON.stringify(body) };
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const response = await fetch(address, request).catch(() => null);
    if (response?.ok) return response;
    if (response && ![502, 503, 504].includes(response.status)) throw await refusal(response);
    await sleep(500 * attempt);
  }
  throw new Refusal([{ message: "The service cannot be reached. What you entered is still here; try again." }]);
}

export const call = async (method, address, body) => (await send(method, address, body)).json();

function contents(file) {
  return file.arrayBuffer().catch(() => {
    throw new Refusal([{ message: "The file has changed since you chose it. Choose it again." }]);
  });
}

async function refusal(response) {
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  const detail = {
    version_changed: "Someone else has edited the study meanwhile. Reload this page and make your change again.",
    name_taken: "Another study has this name. Choose another.",
    token_required: "You are signed out. Sign in from another tab, then try again.",
  }[problem.code];
  return new Refusal(problem.errors ?? [{ message: detail ?? problem.detail }]);
}
