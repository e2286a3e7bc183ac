// The filter box. Without scripts it stays hidden, and the rest of the page works.
const box = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const matches = /** @type {HTMLElement} */ (document.getElementById("matches"));
const groups = [...document.querySelectorAll("details")].map((group) => ({
  group,
  startsOpen: group.open,
  counter: /** @type {HTMLElement} */ (group.querySelector(".count")),
  rows: [...group.querySelectorAll("li")].map((row) => ({ row, text: (row.textContent ?? "").toLowerCase() })),
}));

function filter() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  for (const { group, startsOpen, counter, rows } of groups) {
    for (const { row, text } of rows) {
      row.hidden = !words.every((word) => text.includes(word));
    }
    const shown = rows.filter(({ row }) => !row.hidden).length;
    group.hidden = shown === 0;
    group.open = startsOpen || words.length > 0;
    counter.textContent = shown === rows.length ? `${shown}` : `${shown} of ${rows.length}`;
    total += shown;
  }
  matches.textContent = words.length === 0 ? "" : `${total} ${total === 1 ? "match" : "matches"}`;
}

box.hidden = groups.length === 0;
box.addEventListener("input", filter);
