// Run OpenSpec's own `archive --yes` on each active change, in a fresh copy of its project.
// Usage: node archivable.mjs SCRATCH_FOLDER PROJECT... It prints a JSON object for each project.
import fs from "node:fs";
import path from "node:path";

const { ArchiveCommand } = await import("./node_modules/@fission-ai/openspec/dist/core/archive.js");

const [scratch, ...projects] = process.argv.slice(2).map((each) => path.resolve(each));
const print = console.log;
const copy = path.join(scratch, "copy");

function take(project, name) {
  const source = path.join(project, "openspec", name);
  if (!fs.existsSync(source)) return;
  const target = path.join(copy, "openspec", name);
  if (fs.lstatSync(source).isDirectory()) {
    fs.mkdirSync(target, { recursive: true });
    for (const each of fs.readdirSync(source)) take(project, path.join(name, each));
    return;
  }
  fs.mkdirSync(path.dirname(target), { recursive: true });
  if (fs.lstatSync(source).isSymbolicLink()) fs.symlinkSync(fs.realpathSync(source), target);
  else fs.writeFileSync(target, fs.readFileSync(source));
}

for (const project of projects) {
  const changes = path.join(project, "openspec", "changes");
  const answers = {};
  for (const change of fs.readdirSync(changes)) {
    if (change === "archive" || !fs.statSync(path.join(changes, change)).isDirectory()) continue;
    process.chdir(scratch);
    fs.rmSync(copy, { recursive: true, force: true });
    const deltas = path.join(changes, change, "specs");
    const touched = fs.existsSync(deltas) ? fs.readdirSync(deltas) : [];
    const names = ["config.yaml", "schemas", `changes/${change}`, ...touched.map((it) => `specs/${it}`)];
    for (const name of names) take(project, name);
    process.chdir(copy);
    const said = [];
    console.log = (line) => said.push(line);
    await new ArchiveCommand().execute(change, { yes: true }).catch((error) => said.push(error.message));
    const archived = !fs.existsSync(path.join(copy, "openspec", "changes", change));
    answers[change] = { archived, said: said.join("\n") };
  }
  print(JSON.stringify(answers));
}
process.exitCode = 0;
