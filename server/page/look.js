// A look says how vectors are drawn: {width, height, channels, low, high, colour}, where low and
// high are the ends of the scale, and colour maps a share of that scale to red, green and blue.
// A vector is an array of numbers, with null for unknown.

import { el } from "./dom.js";

const night = [21, 26, 46];
const amber = [255, 194, 71];
const violet = [139, 124, 255];
const outside = [110, 114, 128];

const mix = (from, to, share) => from.map((level, i) => level + (to[i] - level) * share);
const grey = (share) => [255 * share, 255 * share, 255 * share];
const glow = (share) => mix(night, amber, share);
const signed = (share) => (share < 0.5 ? mix(violet, night, 2 * share) : mix(night, amber, 2 * share - 1));

export const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
export const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

export function deviation(values) {
  const centre = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
}

// Folds a vector into rows: a full rectangle if there is one that is nearly square.
function folded(length) {
  const side = Math.ceil(Math.sqrt(length));
  let width = side;
  while (length % width !== 0 && width <= 1.5 * side) width++;
  if (length % width !== 0) width = side;
  return { width, height: Math.ceil(length / width), channels: 1 };
}

// For units that are off or on.
export const unitsLook = (length) => ({ ...folded(length), low: 0, high: 1, colour: glow });

// For values that are -1, 0 or 1.
export const signsLook = (length) => ({ ...folded(length), low: -1, high: 1, colour: signed });

// For any numbers: amber above the mean of these vectors, and violet below.
export function numbersLook(vectors) {
  const values = vectors.flat();
  const [centre, reach] = [mean(values), 2.5 * deviation(values) || 1];
  return { ...signsLook(vectors[0].length), low: centre - reach, high: centre + reach };
}

// For pixels, on the scale that these pictures suggest: bytes, shares, or one with 0 in the middle.
export function pictureLook({ width, height, channels }, vectors) {
  const [low, high] = [least(vectors.map(least)), most(vectors.map(most))];
  const reach = Math.max(-low, high);
  const scale = low < 0 ? { low: -reach, high: reach } : { low: 0, high: high <= 1 ? 1 : Math.max(high, 255) };
  return { width, height, channels, ...scale, colour: grey, picture: true };
}

export function paint(canvas, look, vector) {
  const { width, height, channels, low, high } = look;
  const share = (value) => Math.min(Math.max((value - low) / (high - low), 0), 1);
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const values = vector.slice(pixel * channels, (pixel + 1) * channels);
    if (values.includes(null)) continue;
    let colour = outside;
    if (values.length >= 3) colour = values.slice(0, 3).map((value) => 255 * share(value));
    else if (values.length > 0) colour = look.colour(share(values[0]));
    image.data.set([...colour, 255], 4 * pixel);
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// Returns a new canvas that shows a vector. Without a label, it is decoration.
export function screen(look, vector, label) {
  const attributes = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return paint(el("canvas", { class: "screen", ...attributes }), look, vector);
}
