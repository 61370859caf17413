// The Hopfield bench. The page keeps the patterns, and the server learns them afresh for each cue.

import * as api from "./api.js";
import { energyChart } from "./chart.js";
import { $, badge, counted, el } from "./dom.js";
import { paint, screen, unitsLook } from "./look.js";
import { Pad } from "./pad.js";
import { shapes } from "./shapes.js";
import { task } from "./task.js";

const rules = {
  hebb: ["Hebb (1982 paper)", "Units that are on together pull each other on. It holds about one random pattern for every seven units, and fewer that look alike."],
  storkey: ["Storkey", "Hebb's rule, less what the weights already know. It holds about twice as many."],
  projection: ["Projection", "Solves for weights that keep every pattern stable, up to one for each unit. The valleys narrow as it fills."],
  mpf: ["Minimum probability flow", "Fits the weights by descent, and holds more patterns than there are units."],
  dense: ["Dense", "A cubic energy makes the valleys steeper, so that hundreds fit."],
  auto: ["Exponential (flymem's default)", "Only the nearest pattern pulls, so every pattern is stable, however many there are."],
};

const endings = {
  stored: (name) => `It came to rest on ${name}, exactly.`,
  inverse: (name) => `It came to rest on the negative of ${name}, which lies just as low.`,
  spurious: (name, share) => `It came to rest in a valley that nobody stored. The nearest pattern is ${name}, with ${share} of the units alike.`,
  cycle: () => "It goes round in a circle, and would for ever.",
  limit: () => "It was still moving when the steps ran out.",
};

const mostPatterns = 24;
const size = shapes[0].units.length;
const look = unitsLook(size);
const patterns = [...shapes];
let drawings = 0;
let pad;
let run; // the last answer, with the sentence that sums it up
let frame;

const settle = task($("hopfield"), async () => {
  const stored = [...patterns];
  const [rule, random] = [$("rule").value, $("load").valueAsNumber];
  $("rule-note").textContent = rules[rule][1];
  $("load-shown").value = random;
  const answer = await api.settle({ patterns: stored.map(({ units }) => units), random, rule, cue: pad.vector });
  stored.forEach((pattern, i) => (pattern.unstable = answer.unstable[i] > 0));
  showStability();
  const stable = answer.unstable.filter((units) => units === 0).length;
  $("stable").textContent = `${stable} of ${counted(answer.unstable.length, "pattern")} ${stable === 1 ? "is" : "are"} stable in these ${size} units.`;
  const nearest = stored[answer.nearest];
  const sentence = endings[answer.status](nearest ? `“${nearest.name}”` : "a random pattern", `${Math.round(50 + 50 * answer.overlap)}%`);
  run = { ...answer, sentence };
  $("moment").max = answer.steps;
  play();
});

function showStep(step) {
  const state = [...run.start];
  for (const unit of run.flips.slice(0, step)) state[unit] = 1 - state[unit];
  paint($("state"), look, state);
  $("moment").value = step;
  $("energy").replaceChildren(energyChart(run.energies, step));
  $("ending").replaceChildren(...(step === run.steps ? [badge(run.status), el("p", {}, run.sentence)] : []));
}

function play() {
  cancelAnimationFrame(frame);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return showStep(run.steps);
  const [began, msPerStep] = [performance.now(), Math.min(70, 2500 / run.steps)];
  const advance = () => {
    const step = Math.min(Math.floor((performance.now() - began) / msPerStep), run.steps);
    showStep(step);
    if (step < run.steps) frame = requestAnimationFrame(advance);
  };
  advance();
}

// Returns the units with so many of them, picked at random, flipped.
function flipped(units, count) {
  const places = [...units.keys()];
  const picked = Array.from({ length: count }, () => places.splice(Math.floor(Math.random() * places.length), 1)[0]);
  return units.map((value, i) => (value !== null && picked.includes(i) ? 1 - value : value));
}

const cueFrom = ({ units }) => (pad.vector = flipped(units, Math.round(size / 6)));

function forget(pattern) {
  patterns.splice(patterns.indexOf(pattern), 1);
  showPatterns();
  $("patterns").querySelector("button").focus();
  settle();
}

function keep() {
  patterns.push({ name: `yours ${++drawings}`, units: pad.vector.map((value) => value ?? 0) });
  showPatterns();
  settle();
}

function showPatterns() {
  $("keep").disabled = patterns.length === mostPatterns;
  $("patterns").replaceChildren(...patterns.map((pattern) => el("li", {},
    el("button", { class: "tile", click: () => cueFrom(pattern) }, screen(look, pattern.units), el("span", { class: "name" }, pattern.name), el("small")),
    patterns.length > 1 ? el("button", { class: "forget", "aria-label": `Forget ${pattern.name}`, click: () => forget(pattern) }, "×") : null)));
}

function showStability() {
  $("patterns").querySelectorAll(".tile").forEach((tile, i) => {
    const unstable = Boolean(patterns[i].unstable);
    tile.classList.toggle("unstable", unstable);
    tile.lastChild.textContent = unstable ? "unstable" : "stable";
  });
}

export function show() {
  if (pad) return;
  pad = new Pad($("bench-cue"), look, ["Draw", "Erase", "Hide"], settle);
  $("rule").append(...Object.entries(rules).map(([value, [name]]) => el("option", { value }, name)));
  $("rule").onchange = $("load").oninput = settle;
  $("flip").onclick = () => (pad.vector = flipped(pad.vector, size / 12));
  $("clear").onclick = () => (pad.vector = Array(size).fill(0));
  $("keep").onclick = keep;
  $("replay").onclick = () => run && play();
  $("moment").oninput = () => {
    cancelAnimationFrame(frame);
    if (run) showStep($("moment").valueAsNumber);
  };
  showPatterns();
  pad.open(patterns[0].units);
  cueFrom(patterns[0]);
}
