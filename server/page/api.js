// The calls that the page makes. Paths are relative, so that it also works under a prefix.

import { askForToken, token } from "./token.js";

async function call(path, request = {}) {
  const headers = { "Content-Type": "application/json", ...(token() && { Authorization: `Bearer ${token()}` }) };
  const response = await fetch(`v1/${path}`, { ...request, headers }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.status === 401) {
    await askForToken();
    return call(path, request);
  }
  if (response.ok) return response.text();
  const problem = await response.json().catch(() => ({}));
  const causes = (problem.errors ?? []).map(({ location, message }) => `${location}: ${message}`);
  const message = problem.detail === "validation failed" ? causes.join("\n") : problem.detail;
  throw Object.assign(new Error(message || `The server answered ${response.status}.`), { status: response.status });
}

// Parses JSON, keeping as it was written each integer of metadata that a double cannot hold.
function parse(text) {
  if (!/:-?\d{16,}[,}]/.test(text)) return JSON.parse(text); // which is far quicker
  return JSON.parse(text, function (name, value, context) {
    const long = typeof value === "number" && !Array.isArray(this) && /^-?\d{16,}$/.test(context?.source);
    return long ? JSON.rawJSON(context.source) : value;
  });
}

const get = async (path, query = {}) => parse(await call(`${path}?${new URLSearchParams(query)}`));
const post = async (path, body) => parse(await call(path, { method: "POST", body: JSON.stringify(body) }));

export const info = () => get("info");
export const record = (id) => get("record", { id });
export const records = (query) => get("records", query);
export const neighbours = (query) => get("neighbours", query);
export const recall = (request) => post("recall", request);
export const settle = (request) => post("lab/hopfield", request);
export const hash = (request) => post("lab/flyhash", request);

// Returns hits with their records' vectors, leaving out any that has been deleted since.
export async function withVectors(hits) {
  const whole = (hit) => record(hit.id).then(({ vector }) => [{ ...hit, vector }], (error) => {
    if (error.status !== 404) throw error;
    return [];
  });
  return (await Promise.all(hits.map(whole))).flat();
}
