// Lists of records, each a link to its neighbours: a table for a table's rows, and else a gallery.

import { linkTo } from "./address.js";
import { el, rounded, written } from "./dom.js";
import { screen } from "./look.js";

const mostFields = 12; // of metadata, in a table

// The records have vectors, and may have distances.
export const recordList = (store, records) => (store.table ? table(store, records) : gallery(store, records));

const link = ({ id }, attributes, ...children) => el("a", { href: linkTo("browse", id), "data-id": id, title: id, ...attributes }, ...children);

function gallery({ look }, records) {
  return el("ul", { class: "gallery" }, records.map((record) => el("li", {}, link(record, { class: "tile" },
    screen(look, record.vector), el("bdi", {}, record.id), "distance" in record ? el("small", {}, rounded(record.distance)) : null))));
}

function table({ columns }, records) {
  const fields = [...new Set(records.flatMap(({ meta }) => Object.keys(meta ?? {})))].slice(0, mostFields);
  const measured = records.some((record) => "distance" in record);
  const cells = ({ distance, vector, meta = {} }) =>
    [...(measured ? [rounded(distance)] : []), ...vector.map(String), ...fields.map((name) => (Object.hasOwn(meta, name) ? written(meta[name]) : ""))];
  const head = ["id", ...(measured ? ["distance"] : []), ...columns, ...fields];
  return el("div", { class: "scroll" }, el("table", {},
    el("thead", {}, el("tr", {}, head.map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", {}, records.map((record) =>
      el("tr", {}, el("th", { scope: "row" }, link(record, {}, record.id)), cells(record).map((text) => el("td", {}, text)))))));
}
