// A flame graph of folded stacks, from a file that the reader chooses. The file stays in the browser.
/* global add, addSection, figure */
/* exported addFlameGraph */

const FLAME_SHARE_MIN = 0.002;
const FLAME_DEPTH_MAX = 200;
const FLAME_BYTES_MAX = 100e6;

// Each line is names with semicolons between them, a blank, and a count.
function treeOfFolded(text) {
  const root = { name: "all", samples: 0, children: new Map() };
  text.split(/\r\n?|\n/).forEach((line, index) => {
    if (!line.trim()) return;
    const parts = /^(.*\S)\s+(\d+)$/.exec(line.trim());
    if (!parts) throw new Error(`Line ${index + 1} is no folded stack: it does not end in a count.`);
    let node = root;
    node.samples += Number(parts[2]);
    for (const name of parts[1].split(";", FLAME_DEPTH_MAX)) {
      if (!node.children.has(name)) node.children.set(name, { name, samples: 0, children: new Map(), parent: node });
      node = node.children.get(name);
      node.samples += Number(parts[2]);
    }
  });
  if (!root.samples) throw new Error("The file has no samples.");
  return root;
}

// `top` fills the width. Pressing a call makes it the top, and pressing the top goes up again.
function drawFlames(graph, top, total) {
  function drawCall(parent, node, share) {
    const box = add(parent, "div");
    box.style.width = 100 * share + "%";
    const label = `${node.name}: ${figure(100 * node.samples / total)}%, ${figure(node.samples)} samples`;
    const button = Object.assign(add(box, "button", "", label), { title: label });
    button.onclick = () => drawFlames(graph, node === top ? node.parent || node : node, total).focus();
    const row = add(box, "div", "callees");
    for (const child of [...node.children.values()].sort((a, b) => b.samples - a.samples))
      if (child.samples >= FLAME_SHARE_MIN * top.samples) drawCall(row, child, child.samples / node.samples);
    return button;
  }
  graph.replaceChildren();
  return drawCall(graph, top, 1);
}

function addFlameGraph(parent) {
  const section = addSection(parent, "flames", "Flame graph",
    "Draws a file from libcensus run --profile --folded FILE, or libcensus stacks --format folded. Press a call to widen it.");
  const input = Object.assign(add(add(section, "label", "", "Folded stacks "), "input"), { type: "file" });
  const graph = add(section, "div", "flames");
  input.onchange = async () => {
    try {
      if (input.files[0].size > FLAME_BYTES_MAX) throw new Error("The file is past the limit of 100 MB.");
      const root = treeOfFolded(await input.files[0].text());
      drawFlames(graph, root, root.samples);
    } catch (error) {
      graph.replaceChildren();
      if (input.files.length) add(graph, "p", "warns", error.message);
    }
  };
}
