// Opens the store, and shows the view and the record that the address names.

import { here, linkTo } from "./address.js";
import * as api from "./api.js";
import * as browse from "./browse.js";
import * as circuit from "./circuit.js";
import { $, onSubmit } from "./dom.js";
import * as hopfield from "./hopfield.js";
import * as recall from "./recall.js";
import { firstRecord, openStore, summary, takeSample } from "./store.js";
import { task } from "./task.js";

const views = { browse, recall, hopfield, circuit };
let store;
let record;

const route = task(document.querySelector("main"), async () => {
  const { view, id } = here();
  const name = Object.hasOwn(views, view) ? view : "browse";
  store ??= await openStore();
  $("summary").textContent = summary(store);
  record ??= firstRecord(store);
  try {
    if (id !== null && id !== record?.id) record = await api.record(id);
    if (record && store.sample.length === 0) takeSample(store, [record]);
  } finally {
    show(name);
  }
}, $("address-problem"));

function show(name) {
  document.body.classList.toggle("tiled", Boolean(store.gallery));
  for (const part of document.querySelectorAll(".needs-record")) part.hidden = !record;
  for (const part of document.querySelectorAll(".needs-list")) part.hidden = !store.lists;
  const lacking = !record && $(name).querySelector(".needs-record") !== null;
  $("no-records").hidden = !lacking || store.count > 0;
  $("no-list").hidden = !lacking || store.count === 0;
  for (const link of document.querySelectorAll("a[data-view]")) link.href = linkTo(link.dataset.view, record?.id);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.dataset.view === name ? "page" : null;
  document.title = `${document.querySelector("nav [aria-current]").textContent} · flymem`;
  if ($(name).hidden) $("problem").textContent = "";
  for (const view of Object.keys(views)) $(view).hidden = view !== name;
  views[name].show(store, record);
}

for (const form of document.querySelectorAll("form.find")) {
  onSubmit(form, () => (location.hash = linkTo(here().view, form.querySelector("input").value)));
}
addEventListener("hashchange", route);
route();
