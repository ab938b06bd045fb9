// Builds elements. Strings only ever become text nodes, and the page's policy forbids parsing any as markup.

const PROPERTIES = new Set(["value", "checked"]);

function build(element, attributes, children) {
  fill(element, children);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

function create(make) {
  return (selector, attributes, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = make(tag);
    if (classes.length) element.classList.add(...classes);
    return attributes?.constructor === Object
      ? build(element, attributes, children)
      : build(element, null, [attributes, children]);
  };
}

/** `h("a.button", {href}, "Open")`. The attributes may be left out. */
export const h = create((tag) => document.createElement(tag));
export const svg = create((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

/** Replaces an element's children. Lists are flattened, and null and false are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Calls `draw` with an element's width, once it has one and whenever that changes. */
export function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width && width !== drawn) requestAnimationFrame(() => draw((drawn = width)));
  }).observe(element);
  return element;
}

const ICONS = {
  memories: "M5 4h14v16H5zM9 9h6M9 13h6",
  review: "M4 12.5l5 5L20 6.5",
  history: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 7.5V12l3 2",
  graph:
    "M5.5 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM18 3a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM18 16a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 11l7.5-4.3M8 13l7.5 4.3",
  preview: "M2 12s3.5-7 10-7 10 7 10 7-3.5 7-10 7S2 12 2 12zM12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  health: "M3 12h4l3-7 4 14 3-7h4",
  search: "M11 18a7 7 0 1 0 0-14 7 7 0 0 0 0 14zM16 16l4.5 4.5",
  plus: "M12 5v14M5 12h14",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
