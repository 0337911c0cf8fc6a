// Queries from words and pictures.

const PICTURE_SIZE = 512; // pixels, to which a picture is cut down before it is sent

function search(values) {
  $("search").classList.add("waiting");
  async function work() {
    location.assign(`#query=${await post("search", { ...(await values), query: route.query })}`);
    follow();
  }
  change(work, "").then(() => $("search").classList.remove("waiting"));
}

$("words").onkeydown = ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing && $("words").value.trim()) search({ text: $("words").value });
  if (key === "Escape") $("scroller").focus();
};

async function smallPicture(file) {
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  });
  const scale = Math.min(1, PICTURE_SIZE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(scale * side)));
  const canvas = element("canvas", { width, height });
  Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(image, 0, 0, width, height);
  return { picture: canvas.toDataURL().split(",")[1] };
}

$("by-picture").onclick = () => $("picture").click();
$("picture").onchange = () => {
  for (const file of $("picture").files) search(smallPicture(file));
  $("picture").value = "";
};

function showCues({ text, vision, pictures }) {
  const words = text && text !== queryName() ? `With the words “${text}”.` : "";
  setText($("cue-words"), words || (vision && !text && !pictures ? "The vision model looks too." : ""));
  const sources = Array.from({ length: pictures }, (_, number) => address("query_picture", { query: route.query, number }));
  if ($("pictures").dataset.sources === String(sources)) return;
  $("pictures").dataset.sources = sources;
  $("pictures").replaceChildren(...sources.map((src) => element("img", { src, alt: "Your picture" })));
}

offer("refining", () => {
  $("own-words").value = shown.review.text;
  $("vision").checked = shown.review.vision && !shown.review.text;
});
async function refine(values) {
  await post("refine", { ...values, text: $("own-words").value, vision: $("vision").checked });
  $("refining").close();
}
action("refine", refine, "own-words");
