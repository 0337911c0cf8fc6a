// The app's small dialogs: handing the matches on, and managing a query.

function offer(sheet, prepare) {
  $(`show-${sheet}`).onclick = async () => {
    await prepare?.();
    $(sheet).querySelector(".outcome")?.replaceChildren();
    $(sheet).showModal();
  };
}

// The dialog shows what `work` returns, or why it failed. Enter in the `field` presses the button.
function action(button, work, field) {
  const outcome = $(button).closest("dialog").querySelector(".outcome");
  const say = (textContent, className = "") => Object.assign(outcome, { textContent, className: `outcome ${className}` });
  $(button).onclick = async () => {
    if (outcome.classList.contains("busy")) return;
    say("Working…", "busy");
    await changes;
    await work({ query: route.query }).then(say, (error) => say(error.message, "failed"));
    refresh();
  };
  if (field) {
    $(field).onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) $(button).click();
    };
  }
}

for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}
for (const sheet of document.querySelectorAll(".sheet")) sheet.onclose = () => $("scroller").focus();

let taken = null; // the name of a filter that the next press replaces

offer("handing", async () => {
  await changes;
  const { found, probable } = shown.review;
  $("handed").textContent = `You have marked ${counted(found, "shape")} of this collection as ${found === 1 ? "a match" : "matches"}.`;
  $("also").hidden = !probable;
  $("also").lastChild.textContent = `Add ${counted(probable, "unjudged shape")} that probably ${probable === 1 ? "matches" : "match"}`;
  $("filter-name").value = queryName();
  $("filter-name").oninput();
});

for (const [button, csv] of [["as-text", false], ["as-csv", true]]) {
  action(button, async (values) => {
    const text = await post("listing", { ...values, probable: $("probable").checked, csv });
    const download = `${queryName().slice(0, 80)}.${csv ? "csv" : "txt"}`;
    element("a", { href: URL.createObjectURL(new Blob([text])), download }).click();
    return "The list is among your downloads.";
  });
}

for (const [button, link, field] of [["copy", false, "folder"], ["link", true]]) {
  const work = (values) => post("copy", { ...values, probable: $("probable").checked, folder: $("folder").value, link });
  action(button, work, field);
}

$("filter-name").oninput = () => {
  taken = null;
  $("save").textContent = "Save";
};
async function saveFilter(values) {
  const name = $("filter-name").value;
  if (await post("save_filter", { ...values, name, replace: name === taken })) {
    $("filter-name").oninput();
    return `Saved the filter “${name}”.`;
  }
  [taken, $("save").textContent] = [name, "Replace it"];
  throw new Error(`There is already a filter named “${name}”.`);
}
action("save", saveFilter, "filter-name");

offer("naming", () => {
  $("name").value = queryName();
  $("name").select();
});
action("rename", (values) => post("rename", { ...values, name: $("name").value }).then(() => $("naming").close()), "name");

offer("deleting", () => {
  const { counts: { good, bad, unsure }, absent } = shown.review;
  const judgements = counted(good + bad + unsure + absent, "judgement");
  $("loss").textContent = `“${queryName()}” and its ${judgements} will be gone for good. Your meshes stay.`;
});
action("delete", async (values) => {
  await post("delete", values);
  $("deleting").close();
  location.replace("#");
});

offer("keys");
offer("skipped", async () => {
  const table = $("skipped").querySelector("table");
  table.replaceChildren();
  for (const [path, cause] of await ask(address("skipped"))) {
    table.insertRow().append(element("td", { className: "path", textContent: path }), element("td", { textContent: cause }));
  }
});
