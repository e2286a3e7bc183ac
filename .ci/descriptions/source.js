// What the client can send, read from the string literals of its source.
import { readdirSync, readFileSync } from "node:fs";

/**
 * @typedef {object} Source
 * @property {import("./rest.js").Request[]} calls Each REST address, with `1` for what varies.
 * @property {string[][]} selections Each piece of GraphQL, as the text between its placeholders.
 */

/** @param {URL} folder @returns {Source} */
export function readSource(folder) {
  return { calls: callsIn(codeIn(folder)), selections: selectionsIn(codeIn(new URL("queries/", folder))) };
}

/** The folder's own files, without their tests, comments and attributes. @param {URL} folder */
function codeIn(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith(".rs"));
  const files = names.map((name) => readFileSync(new URL(name, folder), "utf8").split("mod tests {")[0]);
  return files.join("\n").replace(/^\s*(\/\/|#\[).*$/gm, "");
}

/** A write names its method just before its address. @param {string} code */
export function callsIn(code) {
  const address = /(?:Method::(\w+),\s*format!\(\s*)?"(\/repos\/[^"]*)"|get(?:::<\w+>)?\("(\/[^"]*)"/g;
  return [...code.matchAll(address)].map(([, method, inRepository, other]) => {
    const path = (inRepository ?? other).replace("{repo}", "owner/name").replace(/[?&]\{\}$/, "");
    return { method: method ?? "GET", path: path.replace(/\{\w*\}/g, "1"), body: null };
  });
}

/** @param {string} code */
export function selectionsIn(code) {
  const withoutComparisons = code.replace(/[=!]= "[^"]*"/g, "");
  const literals = [...withoutComparisons.matchAll(/"((?:[^"\\]|\\.)*)"/gs)].map(([, text]) =>
    text.replace(/\\\n\s*/g, ""),
  );
  // The others are JSON pointers into an answer.
  const selections = literals.filter((text) => text !== "" && !text.startsWith("/"));
  return selections.map((text) => text.split(/\{\w*\}/).map((piece) => piece.replace(/([{}])\1/g, "$1")));
}
