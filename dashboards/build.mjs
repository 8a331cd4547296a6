// Writes generated/ from source/ and viewer/. With --check it writes nothing, and fails if generated/ is stale.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));
const target = join(here, "generated");
const options = { absWorkingDir: here, bundle: true, write: false, format: "esm", logLevel: "warning" };

async function grafanaFiles() {
  const { outputFiles } = await build({ ...options, entryPoints: ["source/index.ts"] });
  return (await import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`)).files;
}

async function viewerFiles() {
  const notice = `/*! Includes uPlot.\n${readFileSync(join(here, "node_modules/uplot/LICENSE"), "utf8").replaceAll("\r", "")}\n*/`;
  const { outputFiles } = await build({
    ...options,
    entryPoints: { viewer: "viewer/main.ts" },
    outdir: join(target, "viewer"),
    minify: true,
    lineLimit: 400,
    target: "es2022",
    banner: { js: notice },
  });
  return Object.fromEntries(outputFiles.map((file) => [relative(target, file.path), file.text]));
}

const files = { ...(await grafanaFiles()), ...(await viewerFiles()) };
const present = existsSync(target) ? readdirSync(target, { recursive: true }).filter((name) => statSync(join(target, name)).isFile()) : [];
const stale = [...new Set([...present, ...Object.keys(files)])].filter(
  (name) => !present.includes(name) || readFileSync(join(target, name), "utf8") !== files[name],
);

if (!process.argv.includes("--check")) {
  for (const name of stale) {
    const path = join(target, name);
    mkdirSync(dirname(path), { recursive: true });
    name in files ? writeFileSync(path, files[name]) : rmSync(path);
  }
} else if (stale.length > 0) {
  console.error(`error: dashboards/generated is stale: ${stale.join(", ")}.\nRun 'make dashboards', and commit the result.`);
  process.exit(1);
}
