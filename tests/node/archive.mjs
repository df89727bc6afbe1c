// Ask OpenSpec's own archiver about each delta of each active change, one delta at a time.
// Usage: node archive.mjs PROJECT SCRATCH_FOLDER. It prints a JSON list, and leaves PROJECT alone.
import fs from "node:fs";
import path from "node:path";

const core = "./node_modules/@fission-ai/openspec/dist/core";
const { findSpecUpdates, buildUpdatedSpec } = await import(`${core}/specs-apply.js`);
const { parseDeltaSpec } = await import(`${core}/parsers/requirement-blocks.js`);

const [project, scratch] = process.argv.slice(2);
const changes = path.join(project, "openspec", "changes");
const source = path.join(scratch, "spec.md");
const deltas = [];
for (const change of fs.readdirSync(changes)) {
  const folder = path.join(changes, change);
  if (change === "archive" || !fs.statSync(folder).isDirectory()) continue;
  for (const update of await findSpecUpdates(folder, path.join(project, "openspec", "specs"))) {
    const parsed = parseDeltaSpec(fs.readFileSync(update.source, "utf8"));
    for (const section of ["added", "modified"]) {
      for (const { name, raw } of parsed[section]) {
        fs.writeFileSync(source, `## ${section.toUpperCase()} Requirements\n${raw}\n`);
        const alone = { ...update, source, sourceRoot: scratch };
        const refusal = await buildUpdatedSpec(alone, change, { silent: true }).then(
          () => "",
          (error) => error.message,
        );
        deltas.push({ change, capability: update.id, section, title: name, raw, refusal });
      }
    }
  }
}
console.log(JSON.stringify(deltas));
