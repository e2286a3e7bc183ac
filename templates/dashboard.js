// Filtering and sorting. Without scripts the controls stay hidden, and the rest of the page works.
const controls = /** @type {HTMLElement} */ (document.getElementById("controls"));
const box = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const owner = /** @type {HTMLSelectElement} */ (document.getElementById("owner"));
const order = /** @type {HTMLSelectElement} */ (document.getElementById("sort"));
const matches = /** @type {HTMLElement} */ (document.getElementById("matches"));
const fields = [box, owner, order];
const NOBODY = "nobody";

/** @param {HTMLElement} element */
function readRow(element) {
  return {
    element,
    text: (element.textContent ?? "").toLowerCase(),
    name: element.querySelector("h3")?.textContent ?? "",
    owners: (element.dataset.owners || NOBODY).toLowerCase().split(" "),
  };
}

const lists = [...document.querySelectorAll("details")].filter((list) => list.matches(".list"));
const groups = lists.map((group) => ({
  group,
  startsOpen: group.open,
  counter: /** @type {HTMLElement} */ (group.querySelector(".count")),
  rows: [...group.querySelectorAll("li")].map(readRow),
}));

function filter() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltered = words.length > 0 || owner.value !== "";
  let total = 0;
  for (const { group, startsOpen, counter, rows } of groups) {
    for (const { element, text, owners } of rows) {
      const isOwned = owner.value === "" || owners.includes(owner.value);
      element.hidden = !isOwned || !words.every((word) => text.includes(word));
    }
    const shown = rows.filter(({ element }) => !element.hidden).length;
    group.hidden = shown === 0;
    group.open = startsOpen || isFiltered;
    counter.textContent = shown === rows.length ? `${shown}` : `${shown} of ${rows.length}`;
    total += shown;
  }
  matches.textContent = isFiltered ? `${total} ${total === 1 ? "match" : "matches"}` : "";
}

/**
 * Any choice but the name is a row's data attribute. Ties keep the report's order.
 * @param {ReturnType<typeof readRow>} a
 * @param {ReturnType<typeof readRow>} b
 */
function compare(a, b) {
  if (order.value === "name") {
    return a.name.localeCompare(b.name);
  }
  return Number(b.element.dataset[order.value] ?? 0) - Number(a.element.dataset[order.value] ?? 0);
}

function sort() {
  for (const { group, rows } of groups) {
    const list = /** @type {HTMLElement} */ (group.querySelector("ul"));
    const sorted = [...rows].sort(compare).map(({ element }) => element);
    if (sorted.some((element, index) => list.children[index] !== element)) {
      list.replaceChildren(...sorted);
    }
  }
}

// The choices are kept in the address, so that a team can bookmark its own tests.
function remember() {
  const chosen = fields.filter((field) => field.value).map((field) => [field.id, field.value]);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function recall() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  const wanted = chosen.get(owner.id)?.toLowerCase() ?? "";
  // A bookmarked owner who has no test now sees that, and not everyone's tests.
  if (![...owner.options].some((option) => option.value === wanted)) {
    owner.add(new Option(wanted, wanted));
  }
  owner.value = wanted;
  box.value = chosen.get(box.id) ?? "";
  order.value = chosen.get(order.id) ?? "";
  order.selectedIndex = Math.max(order.selectedIndex, 0);
  /** @type {HTMLElement} */ (owner.parentElement).hidden = owners.size === 0 && wanted === "";
  filter();
  sort();
}

const owners = new Set(groups.flatMap(({ rows }) => rows.flatMap((row) => row.owners)));
const hasUnowned = owners.delete(NOBODY);
for (const name of [...owners].sort()) {
  owner.add(new Option(name, name));
}
if (hasUnowned) {
  owner.add(new Option("No owner", NOBODY));
}
controls.hidden = groups.length === 0;
box.addEventListener("input", filter);
owner.addEventListener("change", filter);
order.addEventListener("change", sort);
controls.addEventListener("change", remember);
addEventListener("hashchange", recall);
recall();
