// A record to damage, and what the store recalls from it.

import { linkTo } from "./address.js";
import * as api from "./api.js";
import { $, badge, counted, el, facts, quoted, rounded } from "./dom.js";
import { Fields, filledRow } from "./fields.js";
import { recordList } from "./list.js";
import { screen } from "./look.js";
import { Pad } from "./pad.js";
import { task } from "./task.js";

const meanings = {
  match: "One record fits the cue clearly better than any other.",
  ambiguous: "The cue is like what is stored, but several records fit it about as well.",
  unknown: "The cue is farther from every record than records are from each other, so the memory does not guess.",
};

let store;
let source;
let editor;
let halves = 0; // that have been hidden so far

const recall = task($("recall"), async () => {
  const [cue, blend] = [editor.vector, $("blend").checked];
  const known = cue.filter((value) => value !== null).length;
  $("cue-known").textContent = known < cue.length ? `The memory is given ${known} of its ${counted(cue.length, "value")}.` : "";
  // Should this cue be refused, the answer to another must not stay beside it.
  let answer;
  try {
    if (known > 0) answer = await api.recall({ vector: cue, blend });
  } finally {
    if (!answer) showNothing(known > 0 ? "" : "Everything is hidden. A cue needs at least one value.");
  }
  if (answer) showAnswer(answer, cue, blend, await api.withVectors(answer.rivals ?? []));
});

function blank() {
  const box = el("p", { class: "blank" }, "no answer");
  if (!store.table) box.style.aspectRatio = store.look.width / store.look.height;
  return box;
}

function showNothing(reason) {
  $("answer").replaceChildren(blank());
  $("verdict").replaceChildren(el("p", {}, reason));
  $("rivals").replaceChildren();
}

function showAnswer({ status, id, vector, distance, margin }, cue, blend, rivals) {
  if (vector) {
    const remark = blend ? " is the nearest in the blend." : id === source.id ? ", which the cue was made from." : ", not the one that the cue was made from.";
    $("answer").replaceChildren(store.table ? filledRow(store.columns, vector, cue) : screen(store.look, vector, id),
      el("p", { class: "caption" }, "Record ", el("strong", {}, quoted(id)), remark));
  } else {
    $("answer").replaceChildren(blank());
  }
  $("verdict").replaceChildren(badge(status), el("p", {}, meanings[status]), facts([
    ...(distance === null ? [] : [["Distance", `${rounded(distance)}, over the known values`]]),
    ...(margin === null ? [] : [["Margin", `the next is ${rounded(margin)} times as far`]]),
  ]));
  $("rivals").replaceChildren(...(rivals.length > 0 ? [el("h2", {}, "Rivals"), recordList(store, rivals)] : []));
}

// Hides the lower half of the record, then the left, the upper and the right.
function hideHalf() {
  const { width, height, channels } = store.table ? { width: 1, height: store.dim, channels: 1 } : store.look;
  const tests = [(x, y) => y >= height / 2, (x) => x < width >> 1, (x, y) => y < height >> 1, (x) => x >= width / 2];
  const usable = tests.filter((_, i) => (i % 2 ? width : height) > 1);
  const hides = usable[halves++ % usable.length] ?? (() => false);
  editor.vector = source.vector.map((value, i) => {
    const pixel = Math.floor(i / channels);
    return hides(pixel % width, Math.floor(pixel / width)) ? null : value;
  });
}

const another = task($("another"), async () => {
  const { records } = await api.records({ offset: Math.floor(Math.random() * store.count), limit: 1 });
  if (records.length > 0) location.hash = linkTo("recall", records[0].id);
});

export function show(opened, record) {
  if (!record || record.id === source?.id) return;
  source = record;
  if (!store) {
    store = opened;
    const sample = store.sample.map(({ vector }) => vector);
    editor = store.table ? new Fields($("cue"), store.columns, sample, recall) : new Pad($("cue"), store.look, ["Hide", "Draw", "Erase"], recall);
    $("hide-half").onclick = hideHalf;
    $("add-noise").onclick = () => (editor.vector = editor.noisy());
    $("restore").onclick = () => (editor.vector = source.vector);
    $("another").onclick = another;
    $("blend").onchange = recall;
  }
  $("cue-source").textContent = source.id;
  editor.open(source.vector);
  halves = 0;
  hideHalf();
}
