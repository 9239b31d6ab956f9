// node spinner.js SECONDS NAME: burns CPU in outer and in a function called NAME.
"use strict";

const fs = require("node:fs");

const name = process.argv[3] ?? "inner";
const inner = new Function(`return function ${name}(round) {
  let sum = 0;
  for (let i = 0; i < 20000; i++) sum = (sum * 31 + i + round) | 0;
  return JSON.stringify({ sum, round }).length;
}`)();

function outer(end) {
  for (let round = 0; Date.now() < end; round++) {
    inner(round);
    fs.existsSync("/");
  }
}

outer(Date.now() + 1000 * Number(process.argv[2]));
