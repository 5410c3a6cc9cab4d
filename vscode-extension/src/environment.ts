// The extension's own Python environment, made from the wheel that it ships with.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { executable, isProgram, onPath } from "./programs";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];

export class Environment {
  private readonly storage: string;
  private readonly bundled: string;
  private readonly wheel: string;
  private readonly folder: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.storage = context.globalStorageUri.fsPath;
    this.bundled = context.asAbsolutePath("bundled");
    this.wheel = path.join(this.bundled, fs.readdirSync(this.bundled).find((name) => name.endsWith(".whl")) ?? "");
    // Named after the wheel, so that an updated extension never talks to an older server.
    const digest = createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
    this.folder = path.join(this.storage, `server-${digest.slice(0, 12)}`);
  }

  get program(): string {
    return this.tool("raison");
  }

  get isReady(): boolean {
    return fs.existsSync(this.stamp) && isProgram(this.program);
  }

  /** Whether the user has agreed to an environment before, for this version or another. */
  get wasAccepted(): boolean {
    return this.all().some((folder) => fs.existsSync(path.join(folder, path.basename(this.stamp))));
  }

  /** Throws an error whose message is fit to show. */
  async install(token: vscode.CancellationToken): Promise<void> {
    fs.mkdirSync(this.storage, { recursive: true });
    const python = await this.findPython(token);
    if (!(await this.run(python, ["-m", "venv", "--clear", this.folder], token))) {
      throw new Error(`${python} could not make a virtual environment. On Debian and Ubuntu, install python3-venv.`);
    }
    // The wheel goes by its path. The name "raison" in a registry could be anyone's.
    const pip = ["-m", "pip", "install", "--disable-pip-version-check", "--no-input"];
    const constraints = ["--constraint", path.join(this.bundled, "constraints.txt")];
    if (!(await this.run(this.tool("python"), [...pip, ...constraints, this.wheel], token))) {
      throw new Error("pip could not install the server's dependencies. Check your connection; the log has its words.");
    }
    // Its grammars have no wheel for some systems, and the server does without them.
    if (!(await this.run(this.tool("python"), [...pip, ...constraints, `${this.wheel}[more-languages]`], token))) {
      this.log.warn("pip could not install the extra more-languages, so some files get answers only as a whole.");
    }
    fs.writeFileSync(this.stamp, "");
    for (const older of this.all().filter((folder) => folder !== this.folder)) {
      // Another window may still be running it.
      await fs.promises.rm(older, { recursive: true }).catch((error) => this.log.warn(`Kept ${older}: ${error}`));
    }
  }

  private get stamp(): string {
    return path.join(this.folder, "installed");
  }

  private all(): string[] {
    const names = fs.existsSync(this.storage) ? fs.readdirSync(this.storage) : [];
    return names.filter((name) => name.startsWith("server-")).map((name) => path.join(this.storage, name));
  }

  private tool(name: string): string {
    return path.join(this.folder, process.platform === "win32" ? "Scripts" : "bin", executable(name));
  }

  private async findPython(token: vscode.CancellationToken): Promise<string> {
    for (const python of PYTHONS.map(onPath)) {
      if (python && (await this.run(python, ["-c", "import sys; sys.exit(sys.version_info < (3, 11))"], token))) {
        return python;
      }
    }
    throw new Error("The server needs Python 3.11 or later on PATH. Install it, then restart the editor.");
  }

  private run(python: string, args: string[], token: vscode.CancellationToken): Promise<boolean> {
    this.log.info(`Running ${python} ${args.join(" ")}`);
    return new Promise((resolve, reject) => {
      const child = spawn(python, ["-I", ...args], { cwd: this.storage, stdio: ["ignore", "pipe", "pipe"] });
      const listener = token.onCancellationRequested(() => child.kill());
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (data) => this.log.info(String(data).trimEnd()));
      }
      child.on("error", (error) => this.log.warn(error.message));
      child.on("close", (status) => {
        listener.dispose();
        token.isCancellationRequested ? reject(new vscode.CancellationError()) : resolve(status === 0);
      });
    });
  }
}
