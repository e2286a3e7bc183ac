import assert from "node:assert/strict";
import { test } from "node:test";
import { check } from "./check.js";
import { describe } from "./rest.js";
import { barest } from "./schema.js";
import { callsIn, selectionsIn } from "./source.js";

/** @import { Request } from "./rest.js" */

const apis = [describe("api.github.com")];
const source = {
  calls: callsIn('self.list(&format!("/repos/{repo}/actions/runs/{run}/jobs?filter=all"))'),
  selections: selectionsIn('Section::new(format!("viewer {{ {field} }}"), "/login", 1)'),
};
/** @type {(text: string) => Request} */
const query = (text) => ({ method: "POST", path: "/graphql", body: { query: text } });
/** @type {(method: string, path: string, body?: unknown) => Request} */
const call = (method, path, body = null) => ({ method, path: `/repos/acme/shop${path}`, body });
const good = [query("query { viewer { login } }"), call("GET", "/actions/runs/7/jobs?filter=all&page=2")];

test("good requests pass", () => {
  const write = call("PATCH", "/git/refs/heads/a/b", { sha: "abc", force: false });
  assert.deepEqual(check([...good, write], source, apis), []);
});

/** @type {[Request, RegExp][]} */
const bad = [
  [query("query { viewer { logon } }"), /Cannot query field "logon"/],
  [query("query { viewer {"), /Syntax Error/],
  [call("GET", "/actions/jogs"), /has no GET/],
  [call("DELETE", "/actions/runs/7/jobs"), /has no DELETE/],
  [call("GET", "/actions/runs?sha=abc"), /no parameter sha/],
  [call("GET", "/actions/runs?page=last"), /page must be of the type integer/],
  [call("GET", "/actions/runs/7/jobs?filter=every"), /filter may not be every/],
  [call("POST", "/issues/7/comments"), /needs a body/],
  [call("POST", "/issues/7/comments", {}), /lacks body/],
  [call("POST", "/git/trees", { tree: [{ name: "a" }] }), /body.tree\[\] has no name/],
];
for (const [request, mistake] of bad) {
  test(`refuses ${JSON.stringify(request)}`, () => {
    assert.match(check([...good, request], source, apis).join(), mistake);
  });
}

test("what no test sends is a mistake", () => {
  assert.match(check([], source, apis).join(), /No request was recorded/);
  assert.match(check(good, { calls: [], selections: [] }, apis).join(), /in the source/);
  assert.match(check([good[1]], source, apis).join(), /No test sends: viewer/);
  assert.match(check([good[0], call("GET", "/actions/runs/7/jobs")], source, apis).join(), /No test sends: GET/);
});

test("a write is told from a read of the same address", () => {
  const [write] = callsIn('self.write(\n Method::POST,\n format!("/repos/{repo}/issues"),');
  assert.deepEqual(write, { method: "POST", path: "/repos/owner/name/issues", body: null });
});

test("a reply is bare from the given depth on", () => {
  const inner = { required: ["id"], properties: { id: { type: "integer", nullable: true }, on: { type: "boolean" } } };
  const schema = { properties: { items: { type: "array", items: inner } } };
  assert.deepEqual(
    [0, 1, 2].map((depth) => barest(schema, depth)),
    [{}, { items: [{ id: null }] }, { items: [{ id: 1, on: false }] }],
  );
});
