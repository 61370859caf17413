// Fields stand in for a Pad when a vector is a table's row: one box for each column, empty if unknown.

import { el, quoted } from "./dom.js";
import { deviation } from "./look.js";

export class Fields {
  #boxes;
  #spreads;
  #changed;

  // The sample of rows sets how much noise each column gets.
  constructor(host, columns, sample, changed) {
    this.#changed = changed;
    this.#spreads = columns.map((_, i) => deviation(sample.map((row) => row[i])));
    this.#boxes = columns.map(() => el("input", { type: "number", step: "any", placeholder: "unknown", input: changed }));
    host.replaceChildren(el("div", { class: "fields" }, columns.map((name, i) => el("label", {}, quoted(name), this.#boxes[i]))));
  }

  get vector() {
    return this.#boxes.map((box) => (box.value === "" ? null : box.valueAsNumber));
  }

  set vector(vector) {
    this.open(vector);
    this.#changed();
  }

  open(vector) {
    this.#boxes.forEach((box, i) => (box.value = vector[i] ?? ""));
  }

  noisy() {
    return this.vector.map((value, i) => (value === null ? null : Number((value + (Math.random() - 0.5) * this.#spreads[i]).toPrecision(7))));
  }
}

// Returns a row to set beside the fields of its cue, with what the cue lacked picked out.
export function filledRow(columns, vector, cue) {
  return el("div", { class: "fields" }, columns.flatMap((name, i) =>
    [quoted(name), el("span", { class: cue[i] === null && "filled" }, String(vector[i]))]));
}
