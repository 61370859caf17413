// The records a page at a time, through a filter, beside the chosen one and its neighbours.

import * as api from "./api.js";
import { $, el, facts, onSubmit, quoted, written } from "./dom.js";
import { recordList } from "./list.js";
import { screen } from "./look.js";
import { task } from "./task.js";

const nearest = 15;
let store;
let chosen;
let filter = {}; // the last that the server took
let wanted = { offset: 0 };

const list = task($("browse-list"), async () => {
  const { offset, where } = wanted;
  const asked = where ? { where } : {};
  const { records, next } = await api.records({ ...asked, offset, limit: store.pageSize });
  $("records").replaceChildren(records.length > 0 ? recordList(store, records) : el("p", { class: "blank" }, "No record passes this filter."));
  $("range").textContent = records.length > 0 ? `${offset + 1} to ${offset + records.length}` : "";
  turn($("earlier"), offset > 0 && { ...asked, offset: Math.max(offset - store.pageSize, 0) });
  turn($("later"), next && { ...asked, offset: next });
  markChosen();
  if (asked.where === filter.where) return;
  filter = asked;
  describe();
}, $("filter-problem"));

function ask(page) {
  wanted = page;
  list();
}

function turn(button, page) {
  button.disabled = !page;
  button.onclick = () => ask(page);
}

const describe = task($("browse-detail"), async () => {
  const { id, vector, meta = {} } = chosen;
  const values = store.table ? store.columns.map((name, i) => [name, String(vector[i])]) : [];
  const fields = Object.entries(meta).map(([name, value]) => [name, written(value)]);
  const hits = await api.withVectors((await api.neighbours({ id, k: nearest, ...filter })).hits);
  const focusWasHere = $("neighbours").contains(document.activeElement);
  $("chosen").replaceChildren(...(store.table ? [] : [screen(store.look, vector, id)]), el("div", {}, el("h2", {}, quoted(id)), facts([...fields, ...values])));
  $("nearest-title").textContent = `Nearest${filter.where ? " that pass the filter" : ""}, by ${store.metric} distance`;
  $("neighbours").replaceChildren(hits.length > 0 ? recordList(store, hits) : el("p", { class: "blank" }, "There is no other record."));
  if (focusWasHere) $("browse-detail").focus({ preventScroll: true });
});

function markChosen() {
  for (const link of $("records").querySelectorAll("a")) link.ariaCurrent = link.dataset.id === chosen.id ? "true" : null;
}

// Returns a filter that suits this store, to show how one is written.
function example({ sample }) {
  const [name, value] = sample.flatMap(({ meta }) => Object.entries(meta ?? {}))
    .find(([name, value]) => /^[a-z]\w*$/i.test(name) && typeof value !== "object" && String(value).length < 24) ?? [];
  return name ? `${name} == ${JSON.stringify(value)}` : "on metadata, as in year >= 2020";
}

export function show(opened, record) {
  if (!record) return;
  chosen = record;
  if (!store) {
    store = opened;
    $("where").placeholder = example(store);
    onSubmit($("filter"), () => ask({ offset: 0, where: $("where").value.trim() }));
    // At phone width the neighbours are below the list.
    $("records").onclick = (event) => event.target.closest("a") && $("chosen").scrollIntoView({ block: "nearest" });
    if (store.lists) list();
  }
  markChosen();
  describe();
}
