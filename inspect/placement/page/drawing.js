// The picture. dagre lays out each open scope on its own, so unfolding one costs only that scope
// and those around it.

const BOX_HEIGHT = 40;
const TITLE_HEIGHT = 26;
const MARGIN = 12;
const LONGEST_LABEL = 34;
const MOST_FAR_EDGES = 40;

const ruler = html("canvas", {}).getContext("2d");
const view = {zoom: 1, chosen: null, shown: new Map()}; // `shown` has where each box is drawn.

function labelOf(box) {
  const half = LONGEST_LABEL / 2;
  return box.label.length <= LONGEST_LABEL ? box.label : `${box.label.slice(0, half)}…${box.label.slice(1 - half)}`;
}

function captionOf(box) {
  if (box.isOpen) return box.linksLeftOut > 0 ? `${countOf(box.linksLeftOut, "lighter edge")} not drawn` : "";
  box.seconds ??= sum(box.members, node => node.seconds);
  const what = box.node ? box.node.op : `▸ ${countOf(box.members.length, "node")}`;
  return box.seconds >= 1e-6 ? `${what} · ${formatSeconds(box.seconds)}` : what;
}

function widthOf(text, pixels) {
  ruler.font = `${pixels}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

function crossingLabel(link) {
  if (link.crossingBytes === 0) return "";
  return formatBytes(link.crossingBytes, link.crossings.some(edge => edge.isLowerBound));
}

// Sets the size of the box, and for an open scope the places of its children and links.
function layOut(box) {
  if (box.layout) return box.layout;
  if (!box.isOpen) {
    const width = Math.max(widthOf(labelOf(box), 13), widthOf(captionOf(box), 11)) + 2 * MARGIN;
    return box.layout = {width, height: BOX_HEIGHT};
  }
  const graph = new dagre.graphlib.Graph().setGraph(
      {nodesep: 16, edgesep: 12, ranksep: 30, marginx: MARGIN, marginy: MARGIN});
  const places = childrenOf(box).map((child, i) => {
    const {width, height} = layOut(child);
    return graph.setNode(i, {width, height}).node(i);
  });
  const routes = linksOf(box).map(link => {
    const width = widthOf(crossingLabel(link), 11);
    const route = {width, height: width > 0 ? 12 : 0, labeloffset: 12, weight: link.isCritical ? 4 : 1};
    graph.setEdge(link.from, link.to, route);
    return route;
  });
  let size = {width: 0, height: 0};
  if (routes.length > 0) {
    dagre.layout(graph);
    size = graph.graph();
  } else {
    size = arrangeInRows(places);
  }
  const titleWidth = widthOf(`▾ ${labelOf(box)} ${captionOf(box)}`, 13) + 2 * MARGIN;
  const width = Math.max(size.width, titleWidth);
  return box.layout = {width, height: size.height + TITLE_HEIGHT, left: (width - size.width) / 2, places, routes};
}

// For boxes without edges, such as those of a log, which dagre would put in one long row.
function arrangeInRows(places) {
  const rowWidth = 1.5 * Math.sqrt(sum(places, ({width, height}) => (width + MARGIN) * (height + MARGIN)));
  const size = {width: 0, height: MARGIN};
  let [x, y] = [MARGIN, MARGIN];
  for (const place of places) {
    if (x > rowWidth) [x, y] = [MARGIN, size.height];
    Object.assign(place, {x: x + place.width / 2, y: y + place.height / 2});
    x += place.width + MARGIN;
    size.width = Math.max(size.width, x);
    size.height = Math.max(size.height, y + place.height + MARGIN);
  }
  return size;
}

// A smooth line that passes near the given points.
function curveThrough(points) {
  const steps = points.slice(1, -1).map(({x, y}, i) => {
    const next = points[i + 2];
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${points[0].x},${points[0].y} ${steps.join(" ")} L${points.at(-1).x},${points.at(-1).y}`;
}

function drawLink(link, route, scope, mostBytes) {
  const crosses = link.crossings.length > 0;
  const width = crosses ? 1.2 + 9 * Math.sqrt(link.crossingBytes / mostBytes) : 1.2;
  const [before, tip] = route.points.slice(-2);
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const head = 6 + width;
  const neck = {x: tip.x - 0.8 * head * Math.cos(angle), y: tip.y - 0.8 * head * Math.sin(angle)};
  const d = curveThrough([...route.points.slice(0, -1), neck]);
  const element = svg(
      "g", {class: classes({edge: true, crossing: crosses, control: link.isControl, critical: link.isCritical, chosen: link === view.chosen})},
      svg("path", {class: "halo", d, "stroke-width": width + 8}),
      svg("path", {class: "line", d, "stroke-width": width}),
      svg("polygon", {
        points: `0,0 ${-head},${0.3 * head + 0.5 * width} ${-head},${-0.3 * head - 0.5 * width}`,
        transform: `translate(${tip.x},${tip.y}) rotate(${angle * 180 / Math.PI})`,
      }));
  if (route.width > 0) element.append(svg("text", {x: route.x, y: route.y + 4}, crossingLabel(link)));
  element.onclick = () => chooseLink(link, scope);
  return element;
}

// A stripe for each device, as wide as its share of the nodes.
function drawColors(box, {width, height}) {
  box.byDevice ??= groupBy(box.members, node => node.device);
  let x = 0;
  return devices.filter(device => box.byDevice.has(device)).map(device => {
    const share = box.byDevice.get(device).length / box.members.length;
    const stripe = 4 + share * (width - 4 * box.byDevice.size);
    return svg("rect", {x: (x += stripe) - stripe, width: stripe, height, fill: device.color});
  });
}

// `x` and `y` are the box's corner in the whole picture.
function drawBox(box, x, y, mostBytes) {
  const layout = layOut(box);
  const {width, height} = layout;
  const element = svg("g", {
    class: classes({box: true, scope: !box.node, open: box.isOpen, chosen: box === view.chosen,
                    unselected: !box.members.some(node => node.isSelected)}),
    transform: `translate(${x},${y})`, tabindex: 0, role: "button",
  }, svg("title", {}, box.node?.name ?? box.label));
  if (box.isOpen) {
    element.append(svg("rect", {class: "frame", width, height, rx: 8}),
                   svg("text", {x: width / 2, y: 19}, `▾ ${labelOf(box)} ${captionOf(box)}`));
  } else {
    if (box.members.some(node => node.isCritical)) element.append(svg("rect", {class: "glow", width, height, rx: 2}));
    element.append(...drawColors(box, layout), svg("rect", {class: "frame", width, height, rx: 2}),
                   svg("text", {x: width / 2, y: 17}, labelOf(box)),
                   svg("text", {class: "note", x: width / 2, y: 32}, captionOf(box)));
  }
  element.onclick = () => chooseBox(box);
  element.onkeydown = event => event.key === "Enter" && chooseBox(box);
  view.shown.set(box, {x, y, width, height, element});
  return box.isOpen ? [element, ...drawContent(box, x, y, mostBytes)] : [element];
}

function drawContent(scope, x, y, mostBytes) {
  const {left, places, routes} = layOut(scope);
  const links = linksOf(scope).map((link, i) => drawLink(link, routes[i], scope, mostBytes));
  const boxes = childrenOf(scope).flatMap((child, i) => drawBox(
      child, x + left + places[i].x - places[i].width / 2,
      y + TITLE_HEIGHT + places[i].y - places[i].height / 2, mostBytes));
  return [svg("g", {transform: `translate(${x + left},${y + TITLE_HEIGHT})`}, ...links), ...boxes];
}

// A link ends at the border of a scope. For the chosen node, these go all the way.
function drawFarEdges(box) {
  const own = view.shown.get(box);
  return [...box.node.inputs, ...box.node.outputs].slice(0, MOST_FAR_EDGES).flatMap(edge => {
    const isInput = edge.to === box.node;
    const far = boxesAround(isInput ? edge.from : edge.to, scope => scope.isOpen).at(-1);
    if (far.parent === box.parent) return [];
    const [from, to] = isInput ? [view.shown.get(far), own] : [own, view.shown.get(far)];
    const [x0, y0, x1, y1] = [from.x + from.width / 2, from.y + from.height, to.x + to.width / 2, to.y];
    return svg("path", {class: "far-edge", d: `M${x0},${y0} C${x0},${y0 + 50} ${x1},${y1 - 50} ${x1},${y1}`});
  });
}

function mostCrossingBytes(box) {
  if (!box.isOpen) return 1;
  return Math.max(1, ...linksOf(box).map(link => link.crossingBytes), ...childrenOf(box).map(mostCrossingBytes));
}

function draw() {
  view.shown.clear();
  const elements = drawContent(root, 0, 0, mostCrossingBytes(root));
  if (root.linksLeftOut > 0) elements.push(svg("text", {class: "note", x: root.layout.width / 2, y: 19}, captionOf(root)));
  if (view.chosen?.node && view.shown.has(view.chosen)) elements.push(...drawFarEdges(view.chosen));
  $("svg").replaceChildren();
  for (const element of elements) $("svg").append(element);
  setZoom(view.zoom);
}

function setOpen(scope, isOpen) {
  if (scope.node || scope.isOpen === isOpen) return;
  scope.isOpen = isOpen;
  for (let box = scope; box; box = box.parent) box.layout = null;
}

function setZoom(zoom) {
  const {width, height} = layOut(root);
  view.zoom = Math.min(Math.max(zoom, 0.05), 4);
  $("svg").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("svg").setAttribute("width", width * view.zoom);
  $("svg").setAttribute("height", height * view.zoom);
}

// Zooms about the middle of the window.
function zoomBy(factor) {
  const main = $("main");
  const before = view.zoom;
  const [x, y] = [main.scrollLeft + main.clientWidth / 2, main.scrollTop + main.clientHeight / 2];
  setZoom(before * factor);
  main.scrollTo(x * view.zoom / before - main.clientWidth / 2, y * view.zoom / before - main.clientHeight / 2);
}

function zoomToFit(leastZoom) {
  const {width, height} = layOut(root);
  const fitting = 0.98 * Math.min($("main").clientWidth / width, $("main").clientHeight / height);
  setZoom(Math.min(Math.max(fitting, leastZoom), 1.25));
}
