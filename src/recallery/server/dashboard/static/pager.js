// Links between the pages of a listing. A page is a cursor in the address, so Back and reloading keep the place.

import { h } from "./dom.js";
import { href } from "./session.js";

/** Cursors only lead to older memories, so the way back is noted on the way there. */
const cameFrom = new Map();

export function pager(view, params, nextCursor) {
  const cursor = params.cursor ?? "";
  const at = (to) => href(view, { ...params, cursor: to });
  const link = (label, to) => h("a.button", { href: at(to) }, label);
  if (nextCursor) cameFrom.set(at(nextCursor), cursor);
  const newer = cameFrom.get(at(cursor));
  return (
    Boolean(cursor || nextCursor) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      cursor && newer !== "" ? link("Newest", "") : null,
      newer !== undefined && link("Newer", newer),
      nextCursor && link("Older", nextCursor),
    )
  );
}
