// The fly circuit at work on one vector: the chosen record, or a drawing if there is none that suits.

import * as api from "./api.js";
import { $, counted, quoted } from "./dom.js";
import { mean, numbersLook, paint, signsLook, unitsLook } from "./look.js";
import { Pad } from "./pad.js";
import { shapes } from "./shapes.js";
import { task } from "./task.js";

const mostInputs = 1024; // that the server takes
const leastInputs = 20; // below which each cell would only copy one input
let input; // {id, vector, look, note}
let source; // the record that it stands for
let pad;

const hash = task($("circuit"), async () => {
  const { look, vector: original } = input;
  const [vector, cells, share] = [pad.vector, $("cells").valueAsNumber ** 2, $("share").valueAsNumber];
  $("cells-shown").value = cells.toLocaleString("en");
  $("share-shown").value = `${share}%`;
  const winners = Math.round((cells * share) / 100);
  const values = $("values").checked;
  const answer = await api.hash({ vector, other: original, cells, winners, values });

  paint($("expansion"), numbersLook([answer.expansion]), answer.expansion);
  const wired = new Set(answer.wiring);
  paint($("wiring"), unitsLike(look), eachPixel(look, (places) => Number(places.some((i) => wired.has(i)))).slice(0, vector.length));
  $("wiring-note").textContent = `Each cell adds up ${counted(wired.size, "input")}, picked at random. These feed the strongest.`;

  const tag = Array(cells).fill(0);
  for (const cell of answer.other_cells) tag[cell] = -1;
  for (const cell of answer.cells) tag[cell] = 1;
  paint($("winners"), signsLook(cells), tag);
  const untouched = vector.every((value, i) => value === original[i]);
  $("winners-note").textContent = `The tag is this set of ${counted(winners, "cell")}. ` +
    (untouched ? "Change the input to see how many stay." : `${answer.shared.toLocaleString("en")} of them also won before you changed the input. Violet cells have dropped out.`);

  paint($("reconstruction"), look, answer.reconstruction);
  $("reconstruction-note").textContent = `Worked out from ${values ? "the winners' sums" : "which cells won"}, and set to the input's mean and spread. ` +
    `Its correlation with the input is ${answer.correlation.toFixed(3)}.`;
});

const unitsLike = ({ width, height }) => ({ ...unitsLook(1), width, height });

// Maps each pixel, given as the places of its channels in a vector.
function eachPixel({ width, height, channels }, map) {
  return Array.from({ length: width * height }, (_, pixel) => map(Array.from({ length: channels }, (_, c) => pixel * channels + c)));
}

// Returns a picture in grey, made of the means of square blocks that are large enough for it to fit.
function shrunk(look, vector) {
  let block = 1;
  while (Math.ceil(look.width / block) * Math.ceil(look.height / block) > mostInputs) block++;
  const [width, height] = [look.width, look.height].map((side) => Math.ceil(side / block));
  const blocks = Array.from({ length: width * height }, () => []);
  vector.forEach((value, i) => {
    const pixel = Math.floor(i / look.channels);
    blocks[Math.floor(pixel / look.width / block) * width + Math.floor((pixel % look.width) / block)].push(value);
  });
  return { vector: blocks.map(mean), look: { ...look, width, height, channels: 1 }, note: `, in grey at ${width} × ${height}` };
}

function inputFrom(store, record) {
  if (store.dim < leastInputs || !record) {
    const { name, units } = shapes[1];
    return { id: name, vector: units, look: unitsLook(units.length), note: record ? ", a drawing, as these records are too short to show much" : ", a drawing" };
  }
  const { id, vector } = record;
  if (vector.length <= mostInputs) return { id, vector, look: store.look, note: "" };
  if (store.look.picture) return { id, ...shrunk(store.look, vector) };
  const first = vector.slice(0, mostInputs);
  return { id, vector: first, look: numbersLook([first]), note: ", cut short" };
}

export function show(store, record) {
  if (input && source === record) return;
  source = record;
  input = inputFrom(store, record);
  pad = new Pad($("input"), input.look, ["Draw", "Erase"], hash);
  $("input-note").replaceChildren(quoted(input.id), `${input.note}: ${counted(input.vector.length, "value")}.`);
  $("cells").oninput = $("share").oninput = $("values").onchange = hash;
  $("input-noise").onclick = () => (pad.vector = pad.noisy());
  $("input-restore").onclick = () => (pad.vector = input.vector);
  pad.open(input.vector);
  pad.vector = input.vector;
}
