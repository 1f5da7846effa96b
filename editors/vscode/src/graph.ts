// The lineage graph, which follows the cursor and unsaved edits.

import * as vscode from "vscode";
import type { GraphEvent } from "./protocol";
import { debounceRefresh, registerCommand, type Session, showError } from "./session";
import { createPanel } from "./webview";

/** Longer than the time between key presses, because a request delays the diagnostics of the next edit. */
const REFRESH_DELAY_MILLISECONDS = 200;

function openGraph(session: Session): vscode.WebviewPanel {
  const panel = createPanel(session, "graph", "Graph");
  const scheduleRefresh = debounceRefresh(session, REFRESH_DELAY_MILLISECONDS, async () => {
    const { cursor } = session;
    if (!panel.visible) return;
    const lineage = cursor && (await session.sendRequest("lineage", cursor.uri, { line: cursor.line }));
    await panel.webview.postMessage({ lineage });
  });
  const handleEvent = (event: GraphEvent) => {
    if (event.type === "ready") scheduleRefresh();
    else session.revealReference(session.requireProject(), event.reference).catch(showError);
  };
  const subscriptions = vscode.Disposable.from(
    panel.webview.onDidReceiveMessage(handleEvent),
    panel.onDidChangeViewState(scheduleRefresh),
    session.onDidChangeProject(scheduleRefresh),
    session.onDidMoveCursor(scheduleRefresh),
  );
  panel.onDidDispose(() => subscriptions.dispose());
  return panel;
}

export function registerGraph(session: Session): void {
  let panel: vscode.WebviewPanel | undefined;
  registerCommand(session, "showGraph", () => {
    if (panel) return panel.reveal(undefined, true);
    panel = openGraph(session);
    panel.onDidDispose(() => {
      panel = undefined;
    });
  });
}
