// OpenAPI's schemas. A general validator would let an unknown field pass, which is the mistake that we look for.

/**
 * @typedef {object} Schema
 * @property {string} [type]
 * @property {boolean} [nullable]
 * @property {unknown[]} [enum]
 * @property {string[]} [required]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema} [items]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [allOf]
 */

/** @param {Schema} schema @param {any} value @param {string} place @returns {string[]} */
export function mistakesInValue(schema, value, place) {
  if (value === null) return schema.nullable ? [] : [`${place} may not be null`];
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) {
    const results = choices.map((choice) => mistakesInValue(choice, value, place));
    return results.find((mistakes) => mistakes.length === 0) ?? results[0];
  }
  if (typeOf(value) !== schema.type) return [`${place} must be of the type ${schema.type}`];
  if (schema.enum && !schema.enum.includes(value)) return [`${place} may not be ${value}`];
  if (Array.isArray(value)) return value.flatMap((item) => mistakesInValue(schema.items ?? {}, item, `${place}[]`));
  if (schema.type !== "object") return [];
  const mistakes = (schema.required ?? []).filter((name) => !(name in value)).map((name) => `${place} lacks ${name}`);
  for (const [name, member] of Object.entries(value)) {
    const property = schema.properties?.[name];
    mistakes.push(...(property ? mistakesInValue(property, member, `${place}.${name}`) : [`${place} has no ${name}`]));
  }
  return mistakes;
}

/** @param {unknown} value */
function typeOf(value) {
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

/**
 * A value that has every field for `depth` levels. Below that it has only the required ones, null where allowed.
 * @param {Schema} schema @param {number} depth @returns {unknown}
 */
export function barest(schema, depth) {
  if (schema.nullable && depth < 0) return null;
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) return barest(choices[0], depth);
  if (schema.allOf) return Object.assign({}, ...schema.allOf.map((part) => barest(part, depth)));
  if (schema.enum) return schema.enum[0];
  switch (schema.type) {
    case "array":
      return [barest(schema.items ?? {}, Math.max(depth, 0))];
    case "boolean":
      return false;
    case "integer":
    case "number":
      return 1;
    case "string":
      // Not every time is marked as one, and a time will do for any other text.
      return "2020-01-01T00:00:00Z";
    default: {
      const fields = Object.entries(schema.properties ?? {});
      const kept = fields.filter(([name]) => depth > 0 || schema.required?.includes(name));
      return Object.fromEntries(kept.map(([name, property]) => [name, barest(property, depth - 1)]));
    }
  }
}
