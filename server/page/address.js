// The part of the address after "#" names a view and a record, so that links and Back work.

export const linkTo = (view, id) => (id == null ? `#${view}` : `#${view}?${new URLSearchParams({ id })}`);

export function here() {
  const [, view, query] = location.hash.match(/^#?([^?]*)(.*)/);
  return { view, id: new URLSearchParams(query).get("id") };
}
