// The two ways to serve the page.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PROGRAM = resolve(ROOT, process.env.TINE ?? "target/debug/tine");
export const MODELS = join(ROOT, "crates/tine/models");
const SITE = resolve(ROOT, process.env.TINE_SITE ?? "target/test-site");
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** @param {string} name */
export function example(name) {
  return readFileSync(join(MODELS, `${name}.lts`), "utf8");
}

/**
 * @param {string} folder
 * @param {string[]} args
 */
export async function startTine(folder, args) {
  const all = ["ui", "--no-open", "--threads", "1", ...args];
  const server = spawn(PROGRAM, all, { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(server, "exit");
  const failed = ended.then(([code]) => assert.fail(`tine ui exited with ${code}`));
  const [url] = await Promise.race([once(createInterface(server.stdout), "line"), failed]);
  return { url, stop: () => (server.kill(), ended) };
}

/** A plain file server. It has the page in a subfolder, and sends no special header. */
export async function startFileServer(site = SITE) {
  assert.ok(existsSync(join(site, "tine.wasm")), `run scripts/build-page for ${site}`);
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const name = /^\/course\/(.*)/.exec(pathname.replace(/\/$/, "/index.html"))?.[1];
    const body = await readFile(join(site, name ?? "")).catch(() => null);
    const type = TYPES[extname(name ?? "other.html")] ?? "application/octet-stream";
    response.writeHead(body || !name ? 200 : 404, { "content-type": type });
    response.end(body ?? "<p>Another page</p>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/course/`;
  return { url, stop: async () => server.close().closeAllConnections() };
}
