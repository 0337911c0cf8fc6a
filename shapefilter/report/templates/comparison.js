// One view is shown at a time, of every batch.

const viewButtons = document.querySelectorAll("#samples nav button");
for (const pressed of viewButtons) {
  pressed.addEventListener("click", () => {
    for (const button of viewButtons) {
      button.setAttribute("aria-pressed", button === pressed);
      document.getElementById(button.getAttribute("aria-controls")).hidden = button !== pressed;
    }
  });
}
