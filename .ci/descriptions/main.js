// node main.js REQUESTS REPLIES
//
// Checks the requests that the tests recorded against GitHub's own descriptions of its APIs, and that they include
// all that src/github can send. Then writes the barest reply to each REST call, for src/github/tests to read.
import { readFileSync, writeFileSync } from "node:fs";
import { check } from "./check.js";
import { barestReplies, describe } from "./rest.js";
import { readSource } from "./source.js";

const [recorded, repliesPath] = process.argv.slice(2);
const lines = new Set(readFileSync(recorded, "utf8").split("\n").filter(Boolean));
const requests = [...lines].map((line) => JSON.parse(line));
const apis = [describe("api.github.com"), describe("ghes-3.17")];

const mistakes = check(requests, readSource(new URL("../../src/github/", import.meta.url)), apis);
writeFileSync(repliesPath, JSON.stringify(barestReplies(apis, requests)));
for (const mistake of mistakes) console.error(mistake);
console.log(`Checked ${requests.length} different requests. Mistakes: ${mistakes.length}.`);
process.exitCode = mistakes.length === 0 ? 0 : 1;
