// Lists of records, each a link to its neighbours: a gallery, or a table where there is more to read.

import { linkTo } from "./address.js";
import { el, rounded, written } from "./dom.js";
import { screen } from "./look.js";

const mostFields = 12; // of metadata, in a table

// The records have vectors, and may have distances.
export const recordList = (store, records) => (store.gallery ? gallery(store, records) : table(store, records));

const link = ({ id }, attributes, ...children) => el("a", { href: linkTo("browse", id), "data-id": id, title: id, ...attributes }, ...children);

// A path that is too long for its tile loses its start, and any other id its end.
const name = ({ id }) => el("span", { class: /.\/./.test(id) ? "name path" : "name" }, el("bdi", {}, id));

function gallery({ look }, records) {
  return el("ul", { class: "gallery" }, records.map((record) => el("li", {}, link(record, { class: "tile" },
    screen(look, record.vector), name(record), "distance" in record ? el("small", {}, rounded(record.distance)) : null))));
}

function table({ columns, look, table: named }, records) {
  const fields = [...new Set(records.flatMap(({ meta }) => Object.keys(meta ?? {})))].slice(0, mostFields);
  const measured = records.some((record) => "distance" in record);
  const cells = ({ distance, vector, meta = {} }) => [
    ...(measured ? [rounded(distance)] : []),
    ...fields.map((field) => (Object.hasOwn(meta, field) ? written(meta[field]) : "")),
    ...(named ? vector.map(String) : [screen(look, vector)]),
  ];
  const head = ["id", ...(measured ? ["distance"] : []), ...fields, ...(named ? columns : ["vector"])];
  return el("div", { class: "scroll" }, el("table", {},
    el("thead", {}, el("tr", {}, head.map((title) => el("th", { scope: "col" }, title)))),
    el("tbody", {}, records.map((record) =>
      el("tr", {}, el("th", { scope: "row" }, link(record, {}, record.id)), cells(record).map((content) => el("td", {}, content)))))));
}
