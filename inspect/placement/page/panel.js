// The panel beside the picture: costs, reasons, and what an edge carries.

const MOST_ROWS = 100;
const ROWS_IN_OVERVIEW = 6;

function showPanel(title, ...content) {
  $("aside").replaceChildren(html("h2", {}, title), ...content);
  $("aside").scrollTo(0, 0);
}

function note(text) {
  return html("p", {className: "note"}, text);
}

function deviceChip(device, text = device.name) {
  return html("span", {className: "chip", style: `background: ${device.color}`}, text);
}

function nodeButton(node, suffix = "") {
  return html("button", {title: `${node.op} on ${node.device.name}`, style: `background: ${node.device.color}`,
                         onclick: () => chooseNode(node)}, node.name + suffix);
}

// A heading and a table, or nothing if there are no items.
function section(heading, items, cellsOf, mostRows = MOST_ROWS, columns = []) {
  if (items.length === 0) return [];
  const row = (tag, cells) => html("tr", {}, ...cells.map(cell => html(tag, {}, cell)));
  return [
    html("h3", {}, heading),
    html("table", {}, row("th", columns), ...items.slice(0, mostRows).map(item => row("td", cellsOf(item)))),
    ...(items.length > mostRows ? [note(`and ${(items.length - mostRows).toLocaleString("en")} more`)] : []),
  ];
}

function sizeOf(edge) {
  return edge.index === CONTROL ? "control" : formatBytes(edge.bytes, edge.isLowerBound);
}

function edgeCells(edge) {
  const source = nodeButton(edge.from, edge.index > 0 ? `:${edge.index}` : "");
  return [html("div", {}, source, html("div", {className: "target"}, "→\u00a0", nodeButton(edge.to))), sizeOf(edge)];
}

function costliest(members) {
  const timed = members.filter(node => node.seconds >= 1e-6).sort((a, b) => b.seconds - a.seconds);
  return section("Costliest nodes", timed, node => [nodeButton(node), formatSeconds(node.seconds)], ROWS_IN_OVERVIEW);
}

function crossingsAmong(someEdges) {
  const crossings = transfersAmong(someEdges.filter(edge => edge.crosses));
  const total = formatBytes(sum(crossings, edge => edge.bytes), crossings.some(edge => edge.isLowerBound));
  return section(`${countOf(crossings.length, "crossing")}, ${total}`, crossings, edgeCells, ROWS_IN_OVERVIEW);
}

function showOverview() {
  const counts = groupBy(nodes.filter(node => node.isSelected), node => node.device);
  const isPredicted = data.stepSeconds !== null;
  const plus = data.isLowerBound ? "+" : "";
  const cellsOf = device => [
    deviceChip(device), (counts.get(device)?.length ?? 0).toLocaleString("en"),
    ...(isPredicted ? [formatSeconds(device.busySeconds) + plus, formatBytes(device.peakBytes, data.isLowerBound)] : []),
  ];
  const critical = sum(data.criticalPath, id => nodes[id].seconds);
  showPanel(
      isPredicted ? `Predicted step: ${formatSeconds(data.stepSeconds)}${plus}` : countOf(nodes.length, "node"),
      note((isPredicted ? `The nodes on the critical path take ${formatSeconds(critical)}. ` : "") +
           "Click a scope to unfold it, a node for its reason, or an edge for its tensors. Red edges cross devices."),
      ...section("Devices", devices, cellsOf, MOST_ROWS, ["", "nodes", ...(isPredicted ? ["busy", "peak memory"] : [])]),
      ...costliest(nodes), ...crossingsAmong(edges));
}

function showNode(node) {
  const cost = node.seconds >= 1e-6 ? `, ${formatSeconds(node.seconds)} in a step` : "";
  showPanel(
      node.name,
      html("p", {}, `${node.op} on `, deviceChip(node.device), cost, node.isCritical ? ", on the critical path" : ""),
      html("h3", {}, "Why"), html("div", {id: "reason"}, node.reason),
      ...section("Inputs", node.inputs, edge => [nodeButton(edge.from), sizeOf(edge)]),
      ...section("Consumers", node.outputs, edge => [nodeButton(edge.to), sizeOf(edge)]));
}

function showScope(scope) {
  const byDevice = [...groupBy(scope.members, node => node.device)];
  const touching = scope.members.flatMap(node => [...node.inputs, ...node.outputs].filter(edge => edge.crosses));
  showPanel(
      scope.label,
      ...section("Devices", byDevice, ([device, members]) => [
        deviceChip(device), countOf(members.length, "node"),
        data.stepSeconds === null ? "" : formatSeconds(sum(members, node => node.seconds))]),
      ...costliest(scope.members), ...crossingsAmong(touching));
}

function showLink(link, scope) {
  const [from, to] = [link.from, link.to].map(i => childrenOf(scope)[i].label);
  const local = link.edges.filter(edge => !edge.crosses).sort((a, b) => b.bytes - a.bytes);
  showPanel(`${from} → ${to}`, ...section("Between devices", link.crossings, edgeCells),
            ...section("Within a device", local, edgeCells));
}

function showMatches(query) {
  const searched = nodes.filter(node => node.isSelected);
  const matches = searched.filter(node => {
    node.words ??= `${node.name} ${node.op} ${node.device.name} ${node.reason}`.toLowerCase();
    return node.words.includes(query);
  });
  showPanel(`${matches.length.toLocaleString("en")} of ${countOf(searched.length, "node")}`,
            ...section("Matches", matches, node => [nodeButton(node), node.op]));
}
