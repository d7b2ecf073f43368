// What clicks and keys do.

const LEAST_READABLE_ZOOM = 0.6;

// A scope folds or unfolds, and its top stays where it was in the window.
function chooseBox(box) {
  const topOf = () => {
    const {left, width, top} = view.shown.get(box).element.getBoundingClientRect();
    return {x: left + width / 2, y: top};
  };
  const before = topOf();
  view.chosen = box;
  setOpen(box, !box.isOpen);
  draw();
  $("main").scrollBy(topOf().x - before.x, topOf().y - before.y);
  view.shown.get(box).element.focus({preventScroll: true});
  if (box.node) showNode(box.node); else showScope(box);
}

function chooseLink(link, scope) {
  view.chosen = link;
  draw();
  showLink(link, scope);
}

// Unfolds the scopes around the node, and brings it into view.
function chooseNode(node) {
  const path = boxesAround(node, () => true);
  for (const box of path) setOpen(box, true);
  view.chosen = path.at(-1);
  view.zoom = Math.max(view.zoom, LEAST_READABLE_ZOOM);
  draw();
  view.shown.get(view.chosen).element.scrollIntoView({block: "center", inline: "center"});
  showNode(node);
}

function search(text) {
  const query = text.trim().toLowerCase();
  if (query === "") showOverview(); else showMatches(query);
}

document.title = $("h1").textContent = data.title;
$("#devices").append(...devices.map(device => deviceChip(device)));
$("input[type=search]").oninput = event => search(event.target.value);
$("#critical").hidden = data.criticalPath.length === 0;
$("#critical").onchange = event => $("svg").classList.toggle("shows-critical", event.target.checked);
$("#zoom-in").onclick = () => zoomBy(1.25);
$("#zoom-out").onclick = () => zoomBy(0.8);
$("#fit").onclick = () => zoomToFit(0);
$("#overview").onclick = showOverview;
$("main").addEventListener("wheel", event => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 400));
}, {passive: false});
$("main").onpointermove = event => {
  if (event.buttons === 1) $("main").scrollBy(-event.movementX, -event.movementY);
};

$("svg").classList.add("shows-critical");
// A graph that lies in one scope, but for its inputs and outputs, starts with that scope unfolded.
const largest = childrenOf(root).find(box => box.members.length > 0.9 * root.members.length);
if (largest) setOpen(largest, true);
draw();
zoomToFit(LEAST_READABLE_ZOOM);
showOverview();
