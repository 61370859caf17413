// Small helpers for the document. Text only ever enters it as text nodes and attribute values.

export const $ = (id) => document.getElementById(id);

// Returns a new element. Attributes that are null or false are left out.
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

export function onSubmit(form, act) {
  form.onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

// Returns the user's text, kept from reordering the text around it.
export const quoted = (text) => el("bdi", { class: "id" }, text);

// Returns a list of [name, value] pairs.
export const facts = (pairs) =>
  el("dl", {}, pairs.flatMap(([name, value]) => [el("dt", {}, quoted(name)), el("dd", {}, quoted(value))]));

export const badge = (status) => el("strong", { class: `status ${status}` }, status);

// Rounds a measure to four digits.
export const rounded = (value) => String(Number(Number(value.rawJSON ?? value).toPrecision(4)));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Writes a metadata value.
export const written = (value) => (typeof value === "string" ? value : (value.$time ?? JSON.stringify(value)));
