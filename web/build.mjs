// Bundles the page into the Python package, with the licences of the libraries in it.
import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../operator/gridwire/ui/static";

const { metafile } = await build({
  entryPoints: { page: "src/main.tsx" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  legalComments: "none",
});
await copyFile("node_modules/elkjs/lib/elk-worker.min.js", `${outdir}/layout-worker.js`);
for (const file of ["index.html", "icon.svg"]) await copyFile(`src/${file}`, `${outdir}/${file}`);

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
const notices = [];
for (const folder of new Set(folders)) {
  const { name, version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  for (const file of (await readdir(folder)).filter((each) => /^licen[cs]e/i.test(each))) {
    notices.push(`==== ${name} ${version} ====\n\n${await readFile(`${folder}/${file}`, "utf8")}`);
  }
}
await writeFile(`${outdir}/licenses.txt`, notices.join("\n"));
