// A pad lets the user draw on a vector, with a pointer or the keyboard.

import { el } from "./dom.js";
import { mean, paint } from "./look.js";

const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const within = (value, low, high) => Math.min(Math.max(value, low), high);

export class Pad {
  #look;
  #changed;
  #vector = [];
  #inks = {};
  #tool;
  #at = [0, 0];
  #canvas = el("canvas", { class: "screen" });
  #cursor = el("div", { class: "cursor" });

  // Fills a host element. The tools are some of "Draw", "Erase" and "Hide", and the first is in hand.
  constructor(host, look, tools, changed) {
    [this.#look, this.#tool, this.#changed] = [look, tools[0], changed];
    const keys = "Arrows move, Space marks, and Shift with an arrow does both.";
    const surface = el("div", {
      class: "pad", tabindex: 0, role: "application", "aria-label": `Drawing pad. ${keys}`,
      pointerdown: (event) => this.#press(event),
      pointermove: (event) => this.#drag(event),
      keydown: (event) => this.#type(event),
    }, this.#canvas, this.#cursor);
    const choices = tools.map((tool) => el("label", {}, el("input", {
      type: "radio", name: `${host.id}-tool`, value: tool, checked: tool === this.#tool, change: () => (this.#tool = tool),
    }), tool));
    host.replaceChildren(surface, el("div", { class: "tools", role: "radiogroup", "aria-label": "Tool" }, choices),
      el("p", { class: "note keys" }, keys));
    this.#moveTo([look.width >> 1, look.height >> 1]);
  }

  get vector() {
    return [...this.#vector];
  }

  set vector(vector) {
    this.#vector = [...vector];
    this.#show();
  }

  // Starts afresh from a vector. A picture is drawn on in the shade that its top row is not.
  open(vector) {
    const { low, high, width, channels, picture } = this.#look;
    const light = picture && mean(vector.slice(0, width * channels)) > (low + high) / 2;
    this.#inks = { Draw: light ? low : high, Erase: light ? high : within(0, low, high), Hide: null };
    this.#vector = [...vector];
  }

  // Returns the vector with noise of up to a quarter of the scale either way.
  noisy() {
    const { low, high, picture } = this.#look;
    const shaken = (value) => value + ((Math.random() - 0.5) * (high - low)) / 2;
    return this.#vector.map((value) => (value === null ? null : picture ? within(shaken(value), low, high) : shaken(value)));
  }

  #show() {
    paint(this.#canvas, this.#look, this.#vector);
    this.#changed();
  }

  // The side of the brush, in pixels. Hiding takes a broader one.
  get #brush() {
    return Math.ceil(this.#look.width / (this.#tool === "Hide" ? 7 : 14));
  }

  #moveTo([x, y]) {
    const { width, height } = this.#look;
    this.#at = [within(x, 0, width - 1), within(y, 0, height - 1)];
    Object.assign(this.#cursor.style, {
      left: `${(100 * this.#at[0]) / width}%`, top: `${(100 * this.#at[1]) / height}%`,
      width: `${100 / width}%`, height: `${100 / height}%`,
    });
  }

  #mark() {
    const { width, height, channels } = this.#look;
    const [left, top] = this.#at.map((place) => place - ((this.#brush - 1) >> 1));
    for (let y = Math.max(top, 0); y < Math.min(top + this.#brush, height); y++) {
      const [from, to] = [Math.max(left, 0), Math.min(left + this.#brush, width)];
      this.#vector.fill(this.#inks[this.#tool], (y * width + from) * channels, (y * width + to) * channels);
    }
  }

  #strokeTo(to) {
    const from = this.#at;
    const steps = Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1]), 1);
    for (let step = 0; step <= steps; step++) {
      this.#moveTo(from.map((place, axis) => Math.round(place + ((to[axis] - place) * step) / steps)));
      this.#mark();
    }
    this.#show();
  }

  #under({ clientX, clientY }) {
    const box = this.#canvas.getBoundingClientRect();
    return [((clientX - box.left) / box.width) * this.#look.width, ((clientY - box.top) / box.height) * this.#look.height].map(Math.floor);
  }

  #press(event) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    this.#moveTo(this.#under(event));
    this.#strokeTo(this.#at);
  }

  #drag(event) {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) this.#strokeTo(this.#under(event));
  }

  #type(event) {
    const move = moves[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || (!move && event.key !== " " && event.key !== "Enter")) return;
    event.preventDefault();
    const to = this.#at.map((place, axis) => place + (move?.[axis] ?? 0) * Math.ceil(this.#look.width / 32));
    if (move && !event.shiftKey) this.#moveTo(to);
    else this.#strokeTo(to);
  }
}
