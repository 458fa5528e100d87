// Calls to the service. Paths are relative, so the page works wherever the app is mounted.

import { $, ask, fill } from "./dom.js";

const [KEY, REFUSAL] = ["akira-key", "akira-refusal"];
const BOUND = "That key opens only one conversation. The inspector needs a key for the whole hub.";

let hasShownData = false;

export const get = (path, query) => call(path, query, {});

const sending = (method) => (path, query, body) => call(path, query, { method, body: JSON.stringify(body) });

export const [post, put, patch, remove] = ["POST", "PUT", "PATCH", "DELETE"].map(sending);

/** Loading the page again leaves nothing of this hub on the screen or in the scripts. */
export function signOut() {
  sessionStorage.removeItem(KEY);
  if (hasShownData) history.replaceState(null, "", location.pathname);
  location.reload();
  return new Promise(() => {});
}

/** The fields that have a value, as a query string. */
export const encoded = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();

/** The link to a conversation, or with no user to a group. */
export const address = ({ hub, user, group }) => `#${encoded({ hub, user, group })}`;

export const isSameRoom = (one, other) =>
  one.hub === other.hub && (one.group ? one.group === other.group : !other.group && one.user === other.user);

async function call(path, query = {}, options) {
  const key = sessionStorage.getItem(KEY);
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(`${path}?${encoded(query)}`, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const isBound = response.status === 403 && path === "v1/hub";
  if (response.status === 401 || isBound) {
    if (key) sessionStorage.setItem(REFUSAL, isBound ? BOUND : "That key is unknown or revoked.");
    await (key || hasShownData ? signOut() : signIn());
    return call(path, query, options);
  }
  const body = await response.json().catch(() => null);
  if (!response.ok) throw new Error(body?.detail ?? `The service answered ${response.status}.`);
  hasShownData = true;
  return body;
}

async function signIn() {
  fill("refusal", sessionStorage.getItem(REFUSAL) ?? "It is kept in this tab only, until you close it.");
  sessionStorage.removeItem(REFUSAL);
  await ask($("sign-in"));
  sessionStorage.setItem(KEY, $("key").value.trim().replace(/[^!-~]/g, ""));
  $("key").value = "";
}
