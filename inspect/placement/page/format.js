// Quantities in words, and elements. Strings among an element's children become text, never markup.

const $ = selector => document.querySelector(selector);

function withUnit(value, units) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(value * 1.0005) / 3)));
  return `${Number((value / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

function formatBytes(bytes, isLowerBound) {
  return withUnit(bytes, ["B", "kB", "MB", "GB", "TB"]) + (isLowerBound ? "+" : "");
}

function formatSeconds(seconds) {
  return withUnit(seconds * 1e6, ["µs", "ms", "s"]);
}

function countOf(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS($("svg").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// The names of the classes whose conditions hold.
function classes(conditions) {
  return Object.keys(conditions).filter(name => conditions[name]).join(" ");
}
