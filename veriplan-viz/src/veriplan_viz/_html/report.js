// The page is whole without this script. It adds the stepper, the filter and the theme switch.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function stepThrough(replay) {
  const steps = all(".steps li", replay);
  const list = replay.querySelector(".steps");
  let at = 1;

  function show(count) {
    at = Math.max(0, Math.min(count, steps.length));
    const current = steps[at - 1];
    const statuses = new Map(steps.slice(0, at).map(({ dataset }) => [dataset.task, dataset.status]));
    for (const task of all(".task", replay)) {
      task.dataset.status = statuses.get(task.dataset.task) ?? "pending";
      task.querySelector(".status").textContent = task.dataset.status;
      task.classList.toggle("moved", task.dataset.task === current?.dataset.task);
    }
    steps.forEach((step, index) => {
      step.classList.toggle("ahead", index >= at);
      step.setAttribute("aria-current", step === current ? "step" : "false");
    });
    replay.querySelector("[role=status]").textContent = current
      ? `Step ${current.querySelector(".number").textContent}: ${current.querySelector(".what").textContent}`
      : "Before the first step, every task is pending.";
    for (const button of all("[data-go]", replay)) {
      const onwards = ["next", "last"].includes(button.dataset.go);
      button.setAttribute("aria-disabled", at === (onwards ? steps.length : 0));
    }
    centre(list, current);
    centre(replay.querySelector(".picture"), replay.querySelector(".moved"));
  }

  const moves = {
    first: () => show(0),
    back: () => show(at - 1),
    next: () => show(at + 1),
    last: () => show(steps.length),
  };
  const keys = { Home: moves.first, ArrowLeft: moves.back, ArrowRight: moves.next, End: moves.last };
  for (const button of all("[data-go]", replay)) {
    button.addEventListener("click", moves[button.dataset.go]);
  }
  steps.forEach((step, index) => step.addEventListener("click", () => show(index + 1)));
  replay.addEventListener("keydown", (event) => {
    if (event.key in keys && !(event.altKey || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      keys[event.key]();
    }
  });
  show(at);
}

// Unlike scrollIntoView, this leaves the page itself where it is.
function centre(pane, child) {
  if (!child) return;
  const offset = child.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop += offset - (pane.clientHeight - child.offsetHeight) / 2;
}

function filterRows(section) {
  const [search, verdict] = all("input, select", section);
  const fields = { q: search, verdict };
  const words = (row) => `${row.textContent} ${row.dataset.names}`.toLowerCase();
  const rows = all("tbody tr", section).map((row) => [row, words(row)]);

  function apply() {
    const wanted = search.value.toLowerCase().split(/\s+/);
    for (const [row, text] of rows) {
      const fits = !verdict.value || verdict.value === row.dataset.verdict;
      row.hidden = !(fits && wanted.every((word) => text.includes(word)));
    }
    const shown = rows.filter(([row]) => !row.hidden).length;
    section.querySelector(".count").textContent = `Showing ${shown} of ${rows.length}.`;
  }

  // The address holds the filter, so that a link, Back and a reload all bring it back.
  function restore() {
    const query = new URLSearchParams(location.search);
    for (const [name, field] of Object.entries(fields)) field.value = query.get(name) ?? "";
    apply();
  }

  section.addEventListener("input", () => {
    const address = new URL(location);
    address.search = new URLSearchParams(
      Object.entries(fields).map(([name, field]) => [name, field.value]).filter(([, value]) => value),
    );
    apply();
    history.replaceState(null, "", address);
  });
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
  restore();
}

function unfoldTarget() {
  const target = document.querySelector(":target");
  for (let part = target; part; part = part.parentElement) {
    if (part.matches("details")) part.open = true;
  }
  target?.scrollIntoView();
}

const root = document.documentElement;
root.classList.add("js");
all(".replay").forEach(stepThrough);
all("#requirements").forEach(filterRows);
addEventListener("hashchange", unfoldTarget);
addEventListener("load", unfoldTarget);
document.getElementById("theme").addEventListener("click", () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
});
