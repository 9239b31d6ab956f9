// feed.js PORT: a server. A line is a request, or `mode NAME` for a fault.
const children = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const net = require("node:net");
const readline = require("node:readline");
const vm = require("node:vm");
const { Worker } = require("node:worker_threads");
const zlib = require("node:zlib");

let mode = "calm";
let subscribers = [];
let isResizing = false;

function rankPosts() {
  const posts = Array.from({ length: 6000 }, (_, id) => ({ id, score: (id * 7919) % 1000 }));
  return posts.sort((a, b) => a.score - b.score).slice(0, 200);
}

function hashPassword() {
  return crypto.pbkdf2Sync("password", "salt", 60000, 32, "sha256");
}

function parseTags() {
  return /^(#?\w+ ?)+$/.test(`${"a".repeat(21)}!`);
}

function snapshotState() {
  return JSON.parse(JSON.stringify(Array.from({ length: 30000 }, (_, id) => ({ id, at: id / 7 }))));
}

function compressFeed() {
  return zlib.brotliCompressSync(JSON.stringify(rankPosts()));
}

function retryAtOnce() {
  if (mode === "retry") setImmediate(retryAtOnce);
}

function runHook() {
  return children.execSync("true");
}

function loadTemplates() {
  for (let count = 0; count < 300; count++) fs.readFileSync("page.bin", "latin1");
}

function formatDates() {
  return Array.from({ length: 150 }, (_, day) => new Intl.DateTimeFormat("en-GB").format(day * 864e5));
}

function compareTitles(a, b) {
  return a.localeCompare(b, "de", { numeric: true });
}

function sortTitles() {
  return Array.from({ length: 300 }, (_, id) => `Post ${(id * 7919) % 1000}`).sort(compareTitles);
}

function saveDraft() {
  const file = fs.openSync("draft", "w");
  for (let count = 0; count < 50; count++) {
    fs.writeSync(file, "a line\n");
    fs.fsyncSync(file);
  }
  fs.closeSync(file);
}

function reportWarnings() {
  let length = 0;
  for (let count = 0; count < 800; count++) length += new Error("deprecated").stack.length;
  return length;
}

function renderWidgets() {
  for (let count = 0; count < 15; count++) vm.runInNewContext("count + 1", { count });
}

async function drainQueue() {
  for (let count = 0; count < 200000; count++) await count;
}

function resizeImage() {
  if (isResizing) return;
  isResizing = true;
  new Worker("1", { eval: true }).on("exit", () => (isResizing = false));
}

function leakSubscribers() {
  for (let id = 0; id < 400000; id++) subscribers.push({ id, topics: [id] });
}

function handle(line) {
  if (line.startsWith("mode ")) {
    mode = line.slice(5);
    subscribers = [];
    if (mode === "leak") leakSubscribers();
    retryAtOnce();
    return "ok";
  }
  if (mode === "hash") hashPassword();
  if (mode === "tags") parseTags();
  if (mode === "snapshot") snapshotState();
  if (mode === "compress") compressFeed();
  if (mode === "hook") runHook();
  if (mode === "templates") loadTemplates();
  if (mode === "dates") formatDates();
  if (mode === "titles") sortTitles();
  if (mode === "draft") saveDraft();
  if (mode === "warn") reportWarnings();
  if (mode === "widget") renderWidgets();
  if (mode === "chain") drainQueue();
  if (mode === "resize") resizeImage();
  // It stands for the library that asks for a collection whenever the heap is nearly full.
  if (mode === "leak") globalThis.gc();
  return JSON.stringify(rankPosts()).length;
}

net
  .createServer((socket) => {
    const lines = readline.createInterface({ input: socket });
    lines.on("line", (line) => socket.write(`${handle(line)}\n`));
    lines.on("error", () => socket.destroy());
  })
  .listen(Number(process.argv[2]), "127.0.0.1");
