// Ties the panels to the conversation that the address names: `#hub=…&user=…&group=…`.

import { get, signOut } from "./api.js";
import { isWaiting, quote, send } from "./composer.js";
import { address, latest, loadConversations, nameOf, showConversations } from "./conversations.js";
import { $, fill, guarded, words } from "./dom.js";
import { fetchMemory, showMemory } from "./memory.js";
import { fetchTranscript, showInFull, showTranscript } from "./transcript.js";

let hub;
let shown = 0;
let lastTyped; // the address that the two fields gave: the next field may be half typed when it is shown

function addressed() {
  const { hub, user, group } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { hub, user, group };
}

const typed = () => ({ hub, user: $("user").value, group: $("group").value });

/** Learn the hub, list its conversations and show the addressed one, or else the latest. */
async function refresh() {
  const access = await get("v1/hub");
  const asked = addressed().hub;
  hub = access.keyed ? access.hub : asked || access.hub;
  Object.assign($("hub"), { value: hub, readOnly: access.keyed });
  $("sign-out").hidden = !access.keyed;
  await loadConversations(hub);
  const wanted = addressed().user && (asked ?? hub) === hub ? addressed() : latest();
  history.replaceState(null, "", address({ ...wanted, hub }));
  await show();
}

async function show() {
  const who = addressed();
  const turn = ++shown;
  if (address(who) !== lastTyped) {
    $("user").value = who.user ?? "";
    $("group").value = who.group ?? "";
  }
  lastTyped = undefined;
  showConversations(who);
  const [messages, memory] = who.user ? await Promise.all([fetchTranscript(who), fetchMemory(who)]) : [[], [null, [], []]];
  if (turn !== shown) return; // another conversation was opened meanwhile
  fill("title", words(nameOf(who) ?? who.user ?? "No conversation"));
  fill("subtitle", who.user && [words(who.user), ...(who.group ? [" in the group ", words(who.group)] : [", in private"])]);
  showTranscript(who, messages);
  showMemory(who, memory, refresh);
}

async function submit(event) {
  event.preventDefault();
  if (isWaiting()) return;
  const who = typed();
  const reply = await send(who, nameOf(who));
  await refresh();
  showInFull(reply);
}

window.onhashchange = guarded(() => {
  quote(null);
  return addressed().hub === hub && addressed().user ? show() : refresh();
});
$("hub").onchange = () => (location.hash = address({ hub: $("hub").value }));
$("user").onchange = $("group").onchange = () => {
  if ($("user").value) location.hash = lastTyped = address(typed());
};
$("find").oninput = () => showConversations();
$("refresh").onclick = guarded(refresh);
$("sign-out").onclick = signOut;
$("skip").onclick = () => $("text").focus();
$("unquote").onclick = () => {
  quote(null);
  $("text").focus();
};
$("composer").onsubmit = guarded(submit);
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
};

guarded(refresh)();
