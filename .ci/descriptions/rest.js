// GitHub's OpenAPI description of REST: which operation a call is, whether it is allowed, and what it may answer.
import { readFileSync } from "node:fs";
import { barest, mistakesInValue } from "./schema.js";

/** @import { Schema } from "./schema.js" */
/** @typedef {{ method: string, path: string, body: any }} Request */
/** @typedef {{ content?: Record<string, { schema: Schema }>, required?: boolean }} Message */
/**
 * @typedef {object} Operation
 * @property {string} operationId
 * @property {{ name: string, in: string, schema: Schema, "x-multi-segment"?: boolean }[]} [parameters]
 * @property {Message} [requestBody]
 * @property {Record<string, Message>} responses
 */
/** @typedef {{ name: string, routes: { method: string, pattern: RegExp, operation: Operation }[] }} Api */

/** Deeper than any of our types looks into a reply. */
const DEPTH = 6;

/** @param {string} name A file of `@octokit/openapi`. @returns {Api} */
export function describe(name) {
  const file = new URL(`node_modules/@octokit/openapi/generated/${name}.deref.json`, import.meta.url);
  /** @type {Record<string, Record<string, Operation>>} */
  const paths = JSON.parse(readFileSync(file, "utf8")).paths;
  // Where two match, the one with more fixed text is meant.
  const templates = Object.keys(paths).sort((a, b) => fixedLength(b) - fixedLength(a));
  const routes = templates.flatMap((template) =>
    Object.entries(paths[template]).map(([method, operation]) => ({
      method: method.toUpperCase(),
      pattern: patternOf(template, operation),
      operation,
    })),
  );
  return { name, routes };
}

/** @param {string} template */
function fixedLength(template) {
  return template.replace(/\{[^}]*\}/g, "").length;
}

/** @param {string} template @param {Operation} operation */
function patternOf(template, operation) {
  const source = template.replaceAll(".", "\\.").replace(/\{([^}]*)\}/g, (_, name) => {
    const parameter = operation.parameters?.find((its) => its.in === "path" && its.name === name);
    if (parameter?.["x-multi-segment"]) return ".+";
    return parameter?.schema.type === "integer" ? "\\d+" : "[^/]+";
  });
  return new RegExp(`^${source}$`);
}

/** @param {Api} api @param {Request} call */
export function operationOf(api, call) {
  // Enterprise Server has a prefix, and a renamed repository redirects to its id.
  const path = call.path
    .split("?")[0]
    .replace(/^\/api\/v3/, "")
    .replace(/^\/repositories\/\d+/, "/repos/owner/name");
  return api.routes.find((route) => route.method === call.method && route.pattern.test(path))?.operation;
}

/** @param {Request} call */
export function parametersOf(call) {
  return new URLSearchParams(call.path.split("?")[1]);
}

/** @param {Message | undefined} message */
function schemaOf(message) {
  return message?.content?.["application/json"]?.schema;
}

/** @param {Api} api @param {Request} call */
export function mistakesInCall(api, call) {
  const operation = operationOf(api, call);
  if (!operation) return [`${api.name} has no ${call.method} ${call.path}`];
  const mistakes = [];
  for (const [name, text] of parametersOf(call)) {
    const schema = operation.parameters?.find((its) => its.in === "query" && its.name === name)?.schema;
    if (!schema) mistakes.push(`there is no parameter ${name}`);
    else mistakes.push(...mistakesInValue(schema, schema.type === "string" ? text : parsed(text), name));
  }
  const bodySchema = schemaOf(operation.requestBody);
  if (call.body !== null) {
    mistakes.push(...(bodySchema ? mistakesInValue(bodySchema, call.body, "body") : ["it takes no body"]));
  } else if (operation.requestBody?.required) {
    mistakes.push("it needs a body");
  }
  return mistakes.map((mistake) => `${api.name}, ${operation.operationId}: ${mistake}`);
}

/** @param {string} text */
function parsed(text) {
  return /^(true|false|0|[1-9]\d*)$/.test(text) ? JSON.parse(text) : text;
}

/** For each operation that was called, its reply made bare from each depth on. @param {Api[]} apis @param {Request[]} calls */
export function barestReplies(apis, calls) {
  /** @type {Record<string, unknown[]>} */
  const replies = {};
  for (const api of apis) {
    for (const operation of new Set(calls.map((call) => operationOf(api, call)))) {
      const schema = schemaOf(operation?.responses["200"] ?? operation?.responses["201"]);
      if (!operation || !schema) continue;
      replies[operation.operationId] ??= [];
      for (let depth = 0; depth < DEPTH; depth++) replies[operation.operationId].push(barest(schema, depth));
    }
  }
  return replies;
}
