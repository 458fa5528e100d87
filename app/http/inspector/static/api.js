// Calls to the service. Paths are relative, so the page works wherever the app is mounted.

import { $, ask, fill } from "./dom.js";

const KEY = "akira-key";

export const get = (path, query) => call(path, query, {});

const sending = (method) => (path, query, body) => call(path, query, { method, body: JSON.stringify(body) });

export const [post, put, remove] = ["POST", "PUT", "DELETE"].map(sending);

export function signOut() {
  sessionStorage.removeItem(KEY);
  history.replaceState(null, "", location.pathname);
  location.reload();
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
  if (response.status === 401) {
    await signIn(Boolean(key));
    return call(path, query, options);
  }
  const body = await response.json().catch(() => null);
  if (!response.ok) throw new Error(body?.detail ?? `The service answered ${response.status}.`);
  return body;
}

let signingIn;

/** Calls that are refused together share one question. */
function signIn(refused) {
  fill("refusal", refused ? "That key is unknown or revoked." : "It is kept in this tab only, until you close it.");
  signingIn ??= ask($("sign-in")).then(() => {
    sessionStorage.setItem(KEY, $("key").value.trim().replace(/[^!-~]/g, ""));
    $("key").value = "";
    signingIn = undefined;
  });
  return signingIn;
}
