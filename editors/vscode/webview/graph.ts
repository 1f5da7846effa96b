// The page of the lineage graph. A click on a dataset opens the action that writes it.

import type { GraphEvent, Lineage } from "../src/protocol";
import { captionElement, findNodeId, graphPane, renderGraph } from "./explorer";

const host = acquireVsCodeApi();
const postEvent = (event: GraphEvent) => host.postMessage(event);
let drawnLineage: Lineage | undefined;

function renderLineage(lineage: Lineage): void {
  const nodes = lineage.nodes.map(({ key, name, kind, inputs }) => {
    const parts = name.split(".");
    const title = parts.pop() ?? name;
    return { id: key, name, title, subtitle: parts.join(".") || kind.replaceAll("_", " "), kind, inputIds: inputs };
  });
  const truncationNote =
    nodes.length < lineage.totalCount ? `: the nearest ${nodes.length} of ${lineage.totalCount}` : "";
  renderGraph(`Lineage of ${lineage.flowgroup}${truncationNote}`, nodes, lineage.selectedKey ?? undefined);
}

window.addEventListener("message", ({ data: { lineage } }: MessageEvent<{ lineage?: Lineage | null }>) => {
  const wasStale = graphPane.classList.contains("stale");
  // The last graph stays, dimmed, so that an incomplete edit does not clear the pane.
  graphPane.classList.toggle("stale", !lineage);
  if (!lineage) {
    captionElement.textContent = "The active file is not part of a flowgroup, or its flowgroup has errors.";
  } else if (wasStale || JSON.stringify(lineage) !== JSON.stringify(drawnLineage)) {
    drawnLineage = lineage;
    renderLineage(lineage);
  }
});

graphPane.onclick = (event) => {
  event.preventDefault();
  event.stopPropagation();
  const reference = drawnLineage?.nodes.find((node) => node.key === findNodeId(event))?.reference;
  if (reference) postEvent({ type: "reveal", reference });
};

postEvent({ type: "ready" });
