// The library of the random programs. It prints a digest of what each in the current folder does.
const fs = require("fs");

let log = [];
class Failure extends Error {}

const digest = (text) => [...text].reduce((sum, x) => Math.imul(sum ^ x.charCodeAt(0), 16777619), 7) >>> 8;
const value = (...given) => digest(given.filter((each) => each !== kit.Ctx).join() + ";;");
const effect = (...given) => log.push(value(...given));
const step = (...given) => {
  effect(...given);
  if (value(...given) % 7 === 0) throw new Failure(given[0]);
};
const test = (...given) => value(...given) % 5 < 2;
const kinds = { value, effect, step, test, metric: () => 0, failure: (name) => new Failure(name) };
const kit = { Ctx: -1, KindA: 0, KindB: 1, KindC: 2, Span: (run) => run(), Kind: (x) => x % 3 };
kit.Items = (x) => [x + 1, x + 2, x + 3];
for (const [kind, names] of Object.entries(JSON.parse(process.argv[2]))) {
  for (const name of names) kit[name] = (...given) => kinds[kind](name, ...given);
}

// The programs have no types, so only their imports and exports are not plain JavaScript.
function load(folder, file) {
  const text = fs.readFileSync(`${folder}/app/${file}`, "utf8");
  const offered = text.match(/(?<=^export function )\w+/gm) ?? [];
  const plain = text
    .replace(/^import (\{.*\}) from "\.\/(\w+)"/gm, 'const $1 = load("$2.ts")')
    .replace(/^import .*|^export /gm, "");
  return new Function("kit", "load", `"use strict"; ${plain}; return {${offered}}`)(kit, load.bind(null, folder));
}

function run(folder) {
  const [serve, ...more] = fs.readdirSync(`${folder}/app`).flatMap((file) => load(folder, file).Serve ?? []);
  log = [];
  for (let x = 0; x < 400; x++) {
    try {
      serve(x * 7, x * x);
      log.push(null);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      log.push(error.message);
    }
  }
  if (!more.length) console.log(folder, digest(log.join()));
}

for (const folder of fs.readdirSync(".")) {
  try {
    run(folder);
  } catch {
    // The program is broken.
  }
}
