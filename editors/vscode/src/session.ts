// The connection to `lhpc lsp`, and the state that all features share: projects, environment and cursor.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findExecutable, type ProcessResult, runProcess } from "./executable";
import type { Requests, SourceReference } from "./protocol";

const SOURCE_SELECTOR = ["yaml", "sql"].map((language) => ({ scheme: "file", language }));
const MISSING_EXECUTABLE_MESSAGE = 'lhpc was not found. Install it with "pip install PATH_TO_CLONE", or set lhpc.path.';

export interface Cursor {
  uri: vscode.Uri;
  line: number;
  viewColumn: vscode.ViewColumn | undefined;
}

export const getProjectDirectory = (project: vscode.Uri) => vscode.Uri.joinPath(project, "..");

export class Session {
  /** The `lhp.yaml` of each project in the workspace. */
  projects: vscode.Uri[] = [];
  /** The position in the last active source file. It remains while a preview or webview has the focus. */
  cursor: Cursor | undefined;
  readonly output = vscode.window.createOutputChannel("lhpc");
  private client: LanguageClient | undefined;
  private executable: string | undefined;
  private startup = Promise.resolve();
  private readonly projectChange = new vscode.EventEmitter<void>();
  private readonly cursorChange = new vscode.EventEmitter<void>();
  readonly onDidChangeProject = this.projectChange.event;
  readonly onDidMoveCursor = this.cursorChange.event;

  constructor(readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.output,
      vscode.window.onDidChangeActiveTextEditor(() => this.updateCursor()),
      vscode.window.onDidChangeTextEditorSelection(() => this.updateCursor()),
    );
  }

  /** The selected environment. If there is none, diagnostics cover all of them and views show the default one. */
  get environment(): string | undefined {
    return this.context.workspaceState.get("environment");
  }

  async setEnvironment(name: string | undefined): Promise<void> {
    await this.context.workspaceState.update("environment", name);
    await this.restartServer();
  }

  restartServer(): Promise<void> {
    this.startup = this.startup.then(() => this.startServer()).catch(showError);
    return this.startup;
  }

  /** Return whether the server is running, once it has started or failed to. */
  async waitForServer(): Promise<boolean> {
    await this.startup;
    return this.client !== undefined;
  }

  async stopServer(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // The server is killed if it is too busy to respond to `shutdown`.
    await client?.stop().catch((error) => this.output.appendLine(String(error)));
  }

  async sendRequest<M extends keyof Requests>(
    method: M,
    uri: vscode.Uri,
    params: Requests[M][0],
  ): Promise<Requests[M][1]> {
    await this.startup;
    if (!this.client) throw new Error(MISSING_EXECUTABLE_MESSAGE);
    type Response = { value: Requests[M][1] } | { error: string };
    const response = await this.client.sendRequest<Response>(`lhpc/${method}`, { ...params, uri: uri.toString() });
    if ("error" in response) throw new Error(response.error);
    return response.value;
  }

  /** Run an `lhpc` subcommand on the saved files of `project`. It can execute the project's code. */
  async runCommand(
    project: vscode.Uri,
    subcommand: string,
    args: string[],
    token: vscode.CancellationToken,
  ): Promise<ProcessResult> {
    if (!vscode.workspace.isTrusted) throw new Error(`\`lhpc ${subcommand}\` needs a trusted workspace.`);
    const { environment } = await this.sendRequest("outline", project, {});
    if (!this.executable) throw new Error(MISSING_EXECUTABLE_MESSAGE);
    await vscode.workspace.saveAll();
    const allArgs = [subcommand, `--env=${environment}`, ...args];
    return runProcess(this.executable, allArgs, getProjectDirectory(project).fsPath, token);
  }

  requireCursor(): Cursor {
    if (!this.cursor) throw new Error("Open a YAML or SQL file of the project first.");
    return this.cursor;
  }

  /** Return the project of the cursor, or else the first one. */
  requireProject(): vscode.Uri {
    const project = (this.cursor && this.findProject(this.cursor.uri)) ?? this.projects[0];
    if (!project) throw new Error("The workspace has no lhp.yaml. Create a project with `lhpc init NAME`.");
    return project;
  }

  async revealReference(project: vscode.Uri, reference: SourceReference): Promise<void> {
    const { uri, line } = await this.sendRequest("locate", project, { reference });
    await this.revealLine(vscode.Uri.parse(uri), line, false);
  }

  async revealLine(uri: vscode.Uri, line: number, preserveFocus: boolean): Promise<void> {
    const selection = new vscode.Range(line, 0, line, 0);
    await vscode.window.showTextDocument(uri, { selection, preserveFocus, viewColumn: this.cursor?.viewColumn });
  }

  private findProject(uri: vscode.Uri): vscode.Uri | undefined {
    return this.projects.findLast((project) => uri.path.startsWith(`${getProjectDirectory(project).path}/`));
  }

  private async startServer(): Promise<void> {
    await this.stopServer();
    const projects = await vscode.workspace.findFiles("**/lhp.yaml", "**/{node_modules,.*}/**");
    // A project sorts before those nested in it, which `findProject` relies on.
    const getSortKey = (project: vscode.Uri) => getProjectDirectory(project).path;
    this.projects = projects.sort((left, right) => (getSortKey(left) < getSortKey(right) ? -1 : 1));
    // Any YAML file activates the extension, because VS Code's search for lhp.yaml times out in a large workspace.
    if (!projects.length) return;
    this.executable = await findExecutable(projects.map((project) => getProjectDirectory(project).fsPath));
    await vscode.commands.executeCommand("setContext", "lhpc.isMissing", !this.executable);
    await vscode.commands.executeCommand("setContext", "lhpc.isRunning", Boolean(this.executable));
    if (!this.executable) throw new Error(MISSING_EXECUTABLE_MESSAGE);
    const args = this.environment ? ["lsp", `--env=${this.environment}`] : ["lsp"];
    const client = new LanguageClient(
      "lhpc",
      { command: this.executable, args },
      { documentSelector: SOURCE_SELECTOR, outputChannel: this.output, initializationOptions: { notifyChanges: true } },
    );
    client.onNotification("lhpc/didChange", () => this.projectChange.fire());
    await client.start();
    this.client = client;
    this.updateCursor();
    this.projectChange.fire();
  }

  private updateCursor(): void {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !vscode.languages.match(SOURCE_SELECTOR, editor.document)) return;
    const { uri } = editor.document;
    if (!this.findProject(uri)) return;
    const { line } = editor.selection.active;
    const hasMoved = this.cursor?.uri.toString() !== uri.toString() || this.cursor.line !== line;
    this.cursor = { uri, line, viewColumn: editor.viewColumn };
    if (hasMoved) this.cursorChange.fire();
  }
}

export const getErrorMessage = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function showError(error: unknown): void {
  // A notification renders `[text](command:...)` as a link, and a message can quote the project's text.
  void vscode.window.showErrorMessage(getErrorMessage(error).replaceAll("](", "] ("));
}

export function registerCommand<A extends unknown[]>(
  session: Session,
  name: string,
  handler: (...args: A) => unknown,
): void {
  const runHandler = async (...args: A) => {
    try {
      await handler(...args);
    } catch (error) {
      showError(error);
    }
  };
  session.context.subscriptions.push(vscode.commands.registerCommand(`lhpc.${name}`, runHandler));
}

/** Return a function that runs `refresh` after `delayMilliseconds` without another call, and never concurrently. */
export function debounceRefresh(session: Session, delayMilliseconds: number, refresh: () => unknown): () => void {
  let timer: NodeJS.Timeout | undefined;
  let isRunning = false;
  const scheduleRefresh = () => {
    clearTimeout(timer);
    timer = setTimeout(runRefresh, delayMilliseconds);
  };
  const runRefresh = async () => {
    if (isRunning) return scheduleRefresh();
    isRunning = true;
    try {
      await refresh();
    } catch (error) {
      session.output.appendLine(getErrorMessage(error));
    } finally {
      isRunning = false;
    }
  };
  return scheduleRefresh;
}
