// What the page knows of the store: its description, some records, and how to show them.

import * as api from "./api.js";
import { counted } from "./dom.js";
import { deviation, numbersLook, pictureLook } from "./look.js";

// A table with more columns than this is shown as plain vectors are.
const mostColumns = 40;

export async function openStore(id) {
  const info = await api.info();
  // Long vectors come fewer at a time.
  const pageSize = Math.max(6, Math.min(48, Math.floor(400_000 / info.dim)));
  const store = { ...info, pageSize, sample: [] };
  if (info.count === 0) return store;
  store.sample = (await api.records({ limit: pageSize }).catch(async (error) => {
    if (error.status !== 404) throw error;
    if (id === null) throw new Error("This server cannot list its records. To open one, end the address with #browse?id=ID");
    return { records: [await api.record(id)] };
  })).records;
  const vectors = store.sample.map(({ vector }) => vector);
  store.look = info.picture ? pictureLook(info.picture, vectors) : numbersLook(vectors);
  store.table = !info.picture && info.columns?.length <= mostColumns;
  store.gallery = Boolean(info.picture) || (!store.table && store.sample.every(({ meta }) => !meta));
  return store;
}

// Returns the record to show until the user picks one: of pictures, that with the most contrast.
export function firstRecord({ sample, picture }) {
  return picture ? sample.toSorted((a, b) => deviation(b.vector) - deviation(a.vector))[0] : sample[0];
}

export function summary({ count, dim, picture, metric, read_only: readOnly }) {
  const shape = picture ? `${picture.width} × ${picture.height} pixels` : dim > 0 && counted(dim, "value");
  return [counted(count, "record"), shape, metric, readOnly && "read-only"].filter(Boolean).join(" · ");
}
