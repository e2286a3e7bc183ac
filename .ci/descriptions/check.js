// What is wrong with the requests of a test run, and what is missing from them.
import { validate } from "@octokit/graphql-schema";
import { mistakesInCall, operationOf, parametersOf } from "./rest.js";

/** @import { Api, Request } from "./rest.js" */
/** @import { Source } from "./source.js" */

/** @param {Request[]} requests @param {Source} source @param {Api[]} apis */
export function check(requests, source, apis) {
  if (requests.length === 0) return ["No request was recorded."];
  if (source.calls.length === 0 || source.selections.length === 0) return ["No request was found in the source."];
  const calls = requests.filter((request) => !request.path.endsWith("/graphql"));
  const queries = requests.filter((request) => request.path.endsWith("/graphql")).map(({ body }) => body.query);

  const mistakes = queries.flatMap(mistakesInQuery);
  for (const api of apis) mistakes.push(...calls.flatMap((call) => mistakesInCall(api, call)));
  for (const pieces of source.selections) {
    if (!queries.some((query) => holdsInOrder(query, pieces))) mistakes.push(`No test sends: ${pieces.join("…")}`);
  }
  for (const written of source.calls) {
    if (!calls.some((call) => isAnExampleOf(apis[0], call, written))) {
      mistakes.push(`No test sends: ${written.method} ${written.path}`);
    }
  }
  return [...new Set(mistakes)];
}

/** @param {string} query @returns {string[]} */
function mistakesInQuery(query) {
  try {
    return validate(query).map((error) => `GraphQL: ${error.message}`);
  } catch (error) {
    return [`GraphQL: ${error}`];
  }
}

/** @param {string} text @param {string[]} pieces */
function holdsInOrder(text, pieces) {
  let position = 0;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return true;
}

/** @param {Api} api @param {Request} sent @param {Request} written */
function isAnExampleOf(api, sent, written) {
  const names = [...parametersOf(written).keys()];
  return names.every((name) => parametersOf(sent).has(name)) && operationOf(api, sent) === operationOf(api, written);
}
