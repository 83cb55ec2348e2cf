// Keys and selection. Every page works without them.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const currentRow = () => document.activeElement.closest("[data-row]");

function moveBy(step) {
  const rows = all("[data-row]");
  const row = rows[currentRow() ? rows.indexOf(currentRow()) + step : 0];
  (row?.querySelector(".open") ?? row?.querySelector("input, summary, a"))?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
  return rows.length > 0;
}

// use does what a key's control is for. With nothing selected, a form acts on the row in hand.
function use(control) {
  if (control.form?.matches("[data-selection]") && !control.form.querySelector(":checked")) {
    currentRow()?.querySelector("[type=checkbox]")?.click();
  }
  control.closest("details")?.setAttribute("open", "");
  if (control.matches("a, button")) control.click();
  else control.focus();
  if (control.matches("input")) control.select();
}

function press(key) {
  const control = all("[data-key]").find((element) => element.dataset.key === key);
  if (control) use(control);
  else if (key === "j" || key === "k") return moveBy(key === "j" ? 1 : -1);
  else if (key === "x") currentRow()?.querySelector("[type=checkbox]")?.click();
  return Boolean(control);
}

const keysOff = document.getElementById("keys-off");
if (keysOff) {
  keysOff.checked = localStorage.getItem("keys-off") === "true";
  keysOff.addEventListener("change", () => localStorage.setItem("keys-off", keysOff.checked));
}

let prefix = "";
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form?.method === "post") {
    event.preventDefault();
    return target.form.requestSubmit();
  }
  if (key === "Escape" && target.form?.contains(target) && !currentRow()) target.blur();
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) return;
  if (keysOff?.checked || key.length > 1 || event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
  // A stray letter must not leave a page on which a decision is half made.
  if (target.form?.method === "post" && target.matches("[type=radio]")) {
    all("[type=radio]", target.form)[key - 1]?.click();
    return target.form.querySelector("[type=radio]:checked")?.focus();
  }
  const keys = prefix + key;
  prefix = keys === "g" ? "g " : "";
  if (press(keys)) event.preventDefault();
});

for (const form of all("[data-selection]")) {
  const boxes = all("[data-row] [type=checkbox]", form);
  const [page, everything, counter] = ["[data-select-page]", "[data-select-all]", "[data-selected]"].map((s) => form.querySelector(s));
  if (!counter) continue;
  const show = () => {
    const count = boxes.filter((box) => box.checked).length;
    if (everything && count < boxes.length) everything.checked = false;
    if (page) Object.assign(page, { hidden: false, checked: count === boxes.length, indeterminate: count > 0 && count < boxes.length });
    counter.textContent = `${everything?.checked ? everything.dataset.selectAll : count || "None"} selected`;
    for (const button of all("button", form)) button.disabled = count === 0;
  };
  let last;
  form.addEventListener("click", ({ target, shiftKey }) => {
    if (target.type !== "checkbox") return;
    const at = boxes.indexOf(target);
    let range = target === page || target === everything ? boxes : [];
    if (at >= 0 && shiftKey && last >= 0) range = boxes.slice(Math.min(at, last), Math.max(at, last) + 1);
    if (at >= 0) last = at;
    for (const box of range) box.checked = target.checked;
    show();
    history.replaceState(boxes.filter((box) => box.checked).map((box) => box.value), "");
  });
  // The form has autocomplete off: a browser would put ticks back by position, on rows that have moved since.
  for (const box of boxes) box.checked = Boolean(history.state?.includes(box.value));
  addEventListener("pageshow", show);
}

// A second click must not record a decision twice.
for (const form of all("form[method=post]")) {
  form.addEventListener("submit", (event) => (form.ariaBusy ? event.preventDefault() : (form.ariaBusy = "true")));
  addEventListener("pageshow", () => (form.ariaBusy = null));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) print();
  else if (!target.closest("a, input, label, button, summary, .pick") && getSelection().isCollapsed) target.closest("[data-row]")?.querySelector(".open")?.click();
});
for (const button of all("[data-print]")) button.hidden = false;

// A name that is typed replaces "me".
document.querySelector("input[autofocus]")?.select();

// Coming back to a list, the keys go on from the row that was left.
document.getElementById(location.hash.slice(1))?.querySelector(".open")?.focus();
