// The placed graph, and the tree of boxes in which it is shown. A box is a node or a scope.

const MOST_BOXES_IN_A_SCOPE = 40;
const MOST_EDGES_IN_A_SCOPE = 120;
const CONTROL = -1; // In the place of an output's index.

const data = JSON.parse(document.querySelector("#data").textContent);
const devices = data.devices;
const nodes = data.nodes.map(([name, op, device, reason, isSelected, seconds], id) => ({
  id, name, op: data.texts[op], device: devices[device], reason: data.texts[reason], isSelected,
  seconds, inputs: [], outputs: [], isCritical: false,
}));
const edges = data.edges.map(([from, index, to, bytes, isLowerBound]) => ({
  from: nodes[from], index, to: nodes[to], bytes, isLowerBound,
  crosses: nodes[from].device !== nodes[to].device, isCritical: false,
}));
for (const edge of edges) {
  edge.from.outputs.push(edge);
  edge.to.inputs.push(edge);
}
data.criticalPath.forEach((id, position) => {
  nodes[id].isCritical = true;
  for (const edge of nodes[id].inputs) edge.isCritical = edge.from.id === data.criticalPath[position - 1];
});

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function sum(items, valueOf) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

// A tensor goes to a device once, however many nodes read it there.
function transfersAmong(someEdges) {
  const keyOf = edge => `${edge.from.id} ${edge.index} ${edge.to.device.name}`;
  return [...groupBy(someEdges, keyOf).values()].map(group => group[0])
      .sort((a, b) => b.bytes - a.bytes);
}

// A constant with one reader on its own device would only crowd the picture. The panel lists it.
function isDrawn(node) {
  return node.op !== "Const" || node.inputs.length > 0 || node.outputs.length !== 1 ||
         node.outputs[0].crosses || node.outputs[0].to.op === "Const";
}

// The names of `members` are the same up to position `start`.
function makeBox(label, members, start, parent) {
  const node = members.length === 1 ? members[0] : null;
  return {label, members, start, parent, node, isOpen: false, children: null, links: null};
}

// The part of the name that follows `start`, up to and including the next slash.
function nextPart(node, start) {
  const slash = node.name.indexOf("/", start);
  return slash < 0 ? node.name.slice(start) + "/" : node.name.slice(start, slash + 1);
}

// Makes fewer boxes of many: conv2_block1 and conv2_block2 become conv2_…, where the names allow
// that, and otherwise neighbours in the order of the graph share a box.
function gather(boxes, scope) {
  const merge = (label, group) => group.length === 1 ? group[0] :
      makeBox(label, group.flatMap(box => box.members), scope.start, scope);
  for (let words = 1; words <= 4; ++words) {
    const groups = groupBy(boxes, box => box.label.split("_", words).join("_"));
    if (groups.size > MOST_BOXES_IN_A_SCOPE) break;
    const largest = [...groups.values()].reduce((most, group) => Math.max(most, group.length), 0);
    if (largest < 0.8 * boxes.length) return [...groups].map(([key, group]) => merge(`${key}_…`, group));
  }
  const size = Math.max(10, Math.ceil(boxes.length / 20));
  return [...groupBy(boxes.keys(), i => Math.floor(i / size)).values()]
      .map(indices => indices.map(i => boxes[i]))
      .map(group => merge(`${group[0].label} … ${group.at(-1).label}`, group));
}

// A scope finds its children when it is first unfolded, which keeps a large graph quick.
function childrenOf(scope) {
  if (scope.children) return scope.children;
  let parts = groupBy(scope.members, node => nextPart(node, scope.start));
  // A scope that holds nothing but one other scope is skipped.
  while (parts.size === 1 && scope.members.some(node => node.name.includes("/", scope.start))) {
    scope.start += parts.keys().next().value.length;
    parts = groupBy(scope.members, node => nextPart(node, scope.start));
  }
  const boxes = [...parts].flatMap(([part, members]) => {
    // A node may have the very name of the scope.
    if (members.length > 1 && part !== "/") {
      return makeBox(part.slice(0, -1), members, scope.start + part.length, scope);
    }
    return members.map(node => makeBox(
        node.name.slice(scope.start) || node.name.split("/").at(-1), [node], scope.start, scope));
  });
  return scope.children = boxes.length > MOST_BOXES_IN_A_SCOPE ? gather(boxes, scope) : boxes;
}

// One link for all edges from one child of the scope to another. Of very many, those between
// devices and those on the critical path are kept first, and then the heaviest.
function linksOf(scope) {
  if (scope.links) return scope.links;
  const children = childrenOf(scope);
  const position = new Map();
  children.forEach((child, i) => child.members.forEach(node => position.set(node, i)));
  const between = scope.members.flatMap(node => node.inputs).filter(
      edge => position.has(edge.from) && position.get(edge.from) !== position.get(edge.to));
  const groups = groupBy(between, edge => `${position.get(edge.from)} ${position.get(edge.to)}`);
  const links = [...groups.values()].map(group => {
    const crossings = transfersAmong(group.filter(edge => edge.crosses));
    return {
      from: position.get(group[0].from), to: position.get(group[0].to), edges: group, crossings,
      crossingBytes: sum(crossings, edge => edge.bytes), bytes: sum(group, edge => edge.bytes),
      isCritical: group.some(edge => edge.isCritical),
      isControl: group.every(edge => edge.index === CONTROL),
    };
  });
  links.sort((a, b) => b.isCritical - a.isCritical || b.crossingBytes - a.crossingBytes || b.bytes - a.bytes);
  scope.linksLeftOut = Math.max(links.length - MOST_EDGES_IN_A_SCOPE, 0);
  return scope.links = links.slice(0, MOST_EDGES_IN_A_SCOPE);
}

// The boxes that hold a node, from the outermost on, for as long as `goesInto` says so.
function boxesAround(node, goesInto) {
  const drawn = isDrawn(node) ? node : node.outputs[0].to;
  const path = [root];
  while (!path.at(-1).node && goesInto(path.at(-1))) {
    path.push(childrenOf(path.at(-1)).find(child => child.members.includes(drawn)));
  }
  return path;
}

const root = {...makeBox("", nodes.filter(isDrawn), 0, null), node: null, isOpen: true};
