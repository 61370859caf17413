// What the page knows of the store: its description, some records, and how to show them.

import * as api from "./api.js";
import { counted } from "./dom.js";
import { deviation, numbersLook, pictureLook } from "./look.js";

// A table with more columns than this is shown as plain vectors are.
const mostColumns = 40;

export async function openStore() {
  const info = await api.info();
  // Long vectors come fewer at a time.
  const pageSize = Math.max(6, Math.min(48, Math.floor(400_000 / info.dim)));
  const listing = await api.records({ limit: pageSize }).catch((error) => {
    if (error.status !== 405) throw error; // records can then only be put
  });
  const store = { ...info, pageSize, lists: Boolean(listing), sample: [] };
  if (listing?.records.length > 0) takeSample(store, listing.records);
  return store;
}

// Decides from some records how all are shown.
export function takeSample(store, sample) {
  const { picture, columns } = store;
  const vectors = sample.map(({ vector }) => vector);
  const table = !picture && columns?.length <= mostColumns;
  const gallery = Boolean(picture) || (!table && sample.every(({ meta }) => !meta));
  Object.assign(store, { sample, table, gallery, dim: vectors[0].length, look: picture ? pictureLook(picture, vectors) : numbersLook(vectors) });
}

// Returns the record to show until the user picks one: of pictures, that with the most contrast.
export function firstRecord({ sample, picture }) {
  return picture ? sample.toSorted((a, b) => deviation(b.vector) - deviation(a.vector))[0] : sample[0];
}

export function summary({ count, dim, picture, metric, read_only: readOnly }) {
  const shape = picture ? `${picture.width} × ${picture.height} pixels` : dim > 0 && counted(dim, "value");
  return [counted(count, "record"), shape, metric, readOnly && "read-only"].filter(Boolean).join(" · ");
}
