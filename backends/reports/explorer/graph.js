// Draws a subgraph. Nodes are links, so the browser handles focus, scrolling and history.

const MIN_CARD_WIDTH = 190;
const MAX_CARD_WIDTH = 250;
const LINE_HEIGHT = 18;
const CARD_VERTICAL_PADDING = 10;
const CARD_PADDING = 30;
const CHARACTER_WIDTH = 8.2;
const MIN_FIT_ZOOM = 0.75;
// A larger graph is unreadable and slow to lay out.
const MAX_NODES = 150;
const MAX_EDGES = 400;
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clampValue = (value, minimum, maximum) => Math.max(minimum, Math.min(maximum, value));

// Return [node, distance] for each node reachable through the edge lists that `properties` name, nearest first.
function findReachableNodes(start, ...properties) {
  const distances = new Map([[start, 0]]);
  for (const [node, distance] of distances) {
    for (const neighbor of properties.flatMap((property) => node[property] ?? [])) {
      if (!distances.has(neighbor)) distances.set(neighbor, distance + 1);
    }
  }
  distances.delete(start);
  return [...distances];
}

// Alternate upstream and downstream nodes, so that truncation to MAX_NODES keeps both directions.
function listLineageNodes(node) {
  const directions = [findReachableNodes(node, "inputs"), findReachableNodes(node, "outputs")];
  const indexed = directions.flatMap((reachable) => reachable.map(([other], index) => ({ other, index })));
  indexed.sort((left, right) => left.index - right.index);
  return [node, ...indexed.map(({ other }) => other)];
}

function computeCardWidth(nodes) {
  const lengths = nodes.slice(0, MAX_NODES).flatMap((node) => [node.title.length, node.subtitle.length]);
  return clampValue(Math.max(...lengths) * CHARACTER_WIDTH + CARD_PADDING, MIN_CARD_WIDTH, MAX_CARD_WIDTH);
}

// A long name wraps, because names often differ only at the end.
function computeCardHeight(node, width) {
  const countLines = (text) => Math.max(1, Math.ceil((text.length * CHARACTER_WIDTH) / (width - CARD_PADDING + 1)));
  return (countLines(node.title) + countLines(node.subtitle)) * LINE_HEIGHT + CARD_VERTICAL_PADDING;
}

// Lay out the longest prefix of `nodes` that is within MAX_NODES and MAX_EDGES.
function computeLayout(nodes, isVertical) {
  const settings = { nodesep: 14, edgesep: 4, ranksep: isVertical ? 40 : 60, marginx: 20, marginy: 20 };
  const layout = new dagre.graphlib.Graph().setGraph({ ...settings, rankdir: isVertical ? "TB" : "LR" });
  const width = computeCardWidth(nodes);
  const ids = new Map();
  for (const node of nodes) {
    if (ids.size >= MAX_NODES || layout.edgeCount() >= MAX_EDGES) break;
    const id = `n${ids.size}`;
    layout.setNode(id, { node, width, height: computeCardHeight(node, width) });
    for (const input of node.inputs) if (ids.has(input)) layout.setEdge(ids.get(input), id, {});
    for (const output of node.outputs) if (ids.has(output)) layout.setEdge(id, ids.get(output), {});
    ids.set(node, id);
  }
  dagre.layout(layout);
  return layout;
}

// Create the arrow for `edge`, routed through the waypoints that the layout reserved between cards.
function createEdgePath(layout, edge) {
  // A vertical layout's arrow is computed from left to right, and then mirrored in the diagonal.
  const isVertical = layout.graph().rankdir === "TB";
  const transposePoint = (point) => (isVertical ? { x: point.y, y: point.x, width: point.height } : point);
  const source = transposePoint(layout.node(edge.v));
  const target = transposePoint(layout.node(edge.w));
  const innerPoints = layout.edge(edge).points.slice(1, -1).map(transposePoint);
  const points = [source, ...innerPoints.filter((_, index) => index % 2 === 1), target];
  const sign = target.x > source.x ? 1 : -1;
  const getOffset = (point) => (sign * (point.width ?? source.width)) / 2;
  const segments = points.slice(1).map((point, index) => {
    const previous = points[index];
    const startX = previous.x + getOffset(previous);
    const endX = point.x - getOffset(point);
    const middle = (startX + endX) / 2;
    return `H${startX}C${middle} ${previous.y} ${middle} ${point.y} ${endX - sign * 8} ${point.y}H${endX}`;
  });
  const arrowhead = `m${-sign * 5} -3.5l${sign * 5} 3.5l${-sign * 5} 3.5`;
  const d = `M${source.x + getOffset(source)} ${source.y}${segments.join("")}${arrowhead}`;
  return createElement("path", isVertical ? { d, transform: "matrix(0 1 1 0 0 0)" } : { d });
}

function createPositionedCard({ node, x, y, width, height }, selectedNode) {
  const card = Object.assign(createCard(node), { center: { x, y } });
  card.style.cssText = `left:${x - width / 2}px; top:${y - height / 2}px; width:${width}px; height:${height}px`;
  if (node === selectedNode) card.ariaCurrent = "true";
  return card;
}

function drawGraph(caption, nodes, selectedNode) {
  const pane = getElement("graph");
  const uniqueNodes = [...new Set(nodes)];
  const layout = computeLayout(uniqueNodes, pane.clientHeight > pane.clientWidth);
  const { width, height } = uniqueNodes.length ? layout.graph() : { width: 0, height: 0 };
  const cards = layout.nodes().map((id) => createPositionedCard(layout.node(id), selectedNode));
  const paths = layout.edges().map((edge) => createEdgePath(layout, edge));
  const svg = createElement("svg", { width, height, "aria-hidden": true }, paths);
  pane.replaceChildren(createElement("div", {}, svg, cards));
  const horizontalZoom = (pane.clientWidth - 1) / width;
  const verticalZoom = (pane.clientHeight - 1) / height;
  // A graph that is too tall to fit at MIN_FIT_ZOOM scrolls vertically instead.
  const fitZoom = verticalZoom < MIN_FIT_ZOOM ? horizontalZoom : Math.min(horizontalZoom, verticalZoom);
  pane.firstChild.style.zoom = clampValue(fitZoom, MIN_FIT_ZOOM, 1);
  const truncationNote = `: ${cards.length} of ${uniqueNodes.length.toLocaleString("en")} drawn`;
  getElement("caption").textContent = cards.length < uniqueNodes.length ? caption + truncationNote : caption;
  setTabStop(pane, cards[0]);
  cards[0]?.scrollIntoView({ block: "center", inline: "center" });
}

function zoomGraph(factor) {
  const { style } = getElement("graph").firstChild;
  style.zoom = clampValue(style.zoom * factor, 0.15, 2);
}

// Return the card nearest to `origin` in the direction of the arrow `key`.
function findAdjacentCard(origin, key) {
  const [directionX, directionY] = ARROW_DIRECTIONS[key] ?? [0, 0];
  const candidates = [...getElement("graph").querySelectorAll(".card")]
    .map((card) => ({ card, x: card.center.x - origin.center.x, y: card.center.y - origin.center.y }))
    .filter(({ x, y }) => x * directionX + y * directionY > 0);
  candidates.sort((left, right) => Math.abs(left.x) - Math.abs(right.x) || Math.abs(left.y) - Math.abs(right.y));
  return candidates[0]?.card;
}
