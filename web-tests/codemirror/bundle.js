// Writes the page's copy of CodeMirror, and its licences. With `--check` it only compares them.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const HERE = fileURLToPath(new URL("..", import.meta.url));
const VENDOR = join(HERE, "../crates/tine-workbench/web/vendor");

const { outputFiles, metafile } = await build({
  absWorkingDir: HERE,
  entryPoints: ["codemirror/entry.js"],
  banner: { js: "// CodeMirror, made by `npm run bundle`. See codemirror-licences.txt." },
  bundle: true,
  format: "esm",
  metafile: true,
  minify: true,
  write: false,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const notices = [...new Set(folders)].sort().map((folder) => {
  const read = (/** @type {string} */ name) => readFileSync(join(HERE, folder, name), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  return `======== ${name} ${version} (${license})\n\n${read("LICENSE")}\n`;
});

const files = { "codemirror.js": outputFiles[0].text, "codemirror-licences.txt": notices.join("") };
for (const [name, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(join(VENDOR, name), text);
  else if (readFileSync(join(VENDOR, name), "utf8") !== text) {
    console.error(`error: vendor/${name} is out of date; run \`npm run bundle\` in web-tests`);
    process.exitCode = 1;
  }
}
