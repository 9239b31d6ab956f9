// node cases.js SECONDS CASE...: burns CPU in each case for that long.
"use strict";

const path = require("node:path");
const vm = require("node:vm");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

let end = 0;
let sink = 0;

function goesOn() {
  return Date.now() < end;
}

function inner(seed) {
  for (let i = 0; i < 100000; i++) seed = (Math.imul(seed, 31) + i) & 0xffffff; // the hot line
  return seed;
}

function middle(seed) {
  return inner(seed) + 1;
}

function outer(seed) {
  return middle(seed) + 1;
}

function chain() {
  while (goesOn()) sink = outer(sink);
}

// Each of these calls its own step and no other. Most of their time is spent on the calls.
const fruits = ["apple", "pear", "plum", "fig", "lime"].map((name, number) =>
  vm.runInThisContext(
    `function ${name}Step(x) { return (x + ${number}) & 0xffff; }
     ({ ${name}: 0, eat: function ${name}(x) { return ${name}Step(x) ^ 1; } })`,
    "fruits.js",
  ),
);

function visit(fruit) {
  sink = fruit.eat(sink);
}

function calls() {
  while (goesOn()) for (let i = 0; i < 5000; i++) fruits.forEach(visit);
}

function fail() {
  throw new Error(String(sink));
}

function attempt() {
  fail();
}

function exceptions() {
  while (goesOn()) {
    try {
      attempt();
    } catch {
      sink++;
    }
  }
}

function regexp() {
  const text = "ab".repeat(2000);
  while (goesOn()) sink += /(a|b)*?c/.test(text);
}

// The sort stores young objects into an old array, and tells the collector of each.
function barriers() {
  const items = new Array(40000).fill(null);
  while (goesOn()) {
    for (let i = 0; i < items.length; i++) items[i] = { key: i };
    items.sort((a, b) => a.key - b.key);
  }
}

class Größe {
  measure𝒳() {
    return [1].map(() => inner(sink))[0];
  }
}

async function names() {
  while (goesOn()) {
    await null;
    sink = new Größe().measure𝒳();
  }
}

// The module exports `run`, which calls `grind`, which spins and then calls back into JavaScript.
function wasm() {
  const sized = (...bytes) => [bytes.flat().length, ...bytes.flat()];
  const text = (name) => sized([...Buffer.from(name)]);
  const countDown = [0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b];
  const bytes = [
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    [1, ...sized(1, 0x60, 1, 0x7f, 0)],
    [2, ...sized(1, text("js"), text("back"), 0, 0)],
    [3, ...sized(2, 0, 0)],
    [7, ...sized(1, text("run"), 0, 2)],
    [10, ...sized(2, sized(0, countDown, 0x20, 0, 0x10, 0, 0x0b), sized(0, 0x20, 0, 0x10, 1, 0x0b))],
    [0, ...sized(text("name"), 1, sized(2, 1, text("grind"), 2, text("run")))],
  ];
  const compiled = new WebAssembly.Module(new Uint8Array(bytes.flat()));
  const { run } = new WebAssembly.Instance(compiled, { js: { back: outer } }).exports;
  while (goesOn()) run(300000);
}

function loadAddon() {
  const loaded = { exports: {} };
  process.dlopen(loaded, path.resolve("libnatives.so"));
  return loaded.exports;
}

function addon() {
  const { callBack } = loadAddon();
  while (goesOn()) callBack(() => outer(sink));
}

function vandal(seconds) {
  loadAddon().vandalize(seconds);
}

function worker(seconds) {
  return new Promise((done) => new Worker(__filename, { workerData: seconds }).on("exit", done));
}

// Each script runs under a title of its own name, which tells the right frames from wrong ones.
function churn() {
  for (let number = 1; goesOn(); number++) {
    const digits = String(number).padStart(6, "0");
    const guest = vm.runInThisContext(
      `(() => {
         function third${digits}(x) { for (let i = 0; i < 40; i++) x += i; return x; }
         function second${digits}(x) { return [third${digits}(x)].length; }
         return function first${digits}(round) {
           return second${digits}(round % 30000 === 29999 ? round + 0.5 : round);
         };
       })()`,
      `guest${digits}.js`,
    );
    process.title = `guest${digits}`;
    host(guest, 1000 << number % 10);
    if (number % 8 === 0) global.gc();
  }
}

function host(guest, rounds) {
  for (let round = 0; round < rounds && (round % 1000 || goesOn()); round++) sink = guest(round);
}

async function main() {
  const cases = {
    chain, calls, exceptions, regexp, barriers, names, wasm, addon, vandal, worker, churn,
  };
  const seconds = Number(process.argv[2]);
  // Tests leave out the samples from before this time, and from after the next.
  console.log(String(Date.now()));
  for (const name of process.argv.slice(3)) {
    end = Date.now() + 1000 * seconds;
    await cases[name](seconds);
  }
  console.log(String(Date.now()));
  // A recorder on a slow machine is still reading names.
  setTimeout(() => {}, Number(process.env.LINGER_MS ?? 0));
}

if (isMainThread) {
  main();
} else {
  end = Date.now() + 1000 * workerData;
  chain();
}
