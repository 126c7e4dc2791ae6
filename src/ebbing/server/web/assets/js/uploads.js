// Files that are dropped on the page, or chosen.

import { destination } from "./acts.js";
import { call, refusal, session } from "./api.js";
import { openDialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { refresh } from "./router.js";
import { button, prose, toast } from "./widgets.js";

export function uploadButton() {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => {
    upload([...input.files]);
    input.value = "";
  });
  return [input, button([icon("upload"), "Add files"], () => input.click(), { needs: "write" })];
}

export function watchForDrops() {
  const hasFiles = (event) => session.terms && event.dataTransfer.types.includes("Files");
  const hover = (isOver) => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hover(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || hover(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hover(false);
    upload([...event.dataTransfer.files]);
  });
}

async function upload(files) {
  const refused = refusal({ needs: "write" });
  if (refused) return toast(refused, { isError: true });
  const { project } = session;
  const outcomes = files.map(() => h("p.quiet", "Waiting"));
  const dialog = openDialog(
    ".question",
    "Adding files",
    h("h2", `Adding ${counted(files.length, "file")} for ${destination()}`),
    h("ul.uploads", files.map((file, place) => h("li", h("b", file.name), outcomes[place]))),
    h(".actions", button("Close", () => dialog.close())),
  );
  for (const [place, file] of files.entries()) await send(file, project, outcomes[place]);
  refresh();
}

async function send(file, project, outcome, restore = false) {
  fill(outcome, "Reading…");
  try {
    const args = { name: file.name, content: await base64(file), restore };
    const { added, retired, withheld } = await call("documents.upload", args, project);
    const again = () => send(file, project, outcome, true).then(refresh);
    const wasForgotten = withheld.some((each) => each.reason.includes("`restore`"));
    fill(
      outcome,
      added ? `Stored ${counted(added, "passage")}. ` : "Nothing new. ",
      retired && `Retired ${counted(retired, "passage")}. `,
      withheld.map((each) => prose(`${each.reason} `)),
      wasForgotten && button("Restore them", again, { look: "link", needs: "owner" }),
    );
  } catch (error) {
    fill(outcome, h("span.bad", prose(error.message)));
  }
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("It can't be opened. For a folder, use `ebbing ingest`."));
    reader.readAsDataURL(file);
  });
}
