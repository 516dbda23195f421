// The board and the graph, as SVG. One unit on the board is the distance between two lines.

const LETTERS = "ABCDEFGHJKLMNOPQRST";
const COLOURS = [null, "black", "white"];

function add(parent, name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  parent.append(element);
}

export const vertex = (action, size) =>
  action === size * size ? "pass" : LETTERS[action % size] + (size - Math.floor(action / size));

export const centre = (action, size) => ({ cx: action % size, cy: Math.floor(action / size) });

export function actionAt(board, event, size) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(board.getScreenCTM().inverse());
  const [column, row] = [Math.round(x), Math.round(y)];
  return Math.min(column, row) >= 0 && Math.max(column, row) < size ? row * size + column : null;
}

function drawGrid(layer, size) {
  const [last, near] = [size - 1, size < 13 ? 2 : 3];
  for (let line = 0; line < size; line++) {
    add(layer, "path", { class: "grid", d: `M0 ${line}H${last}M${line} 0V${last}` });
    add(layer, "text", { x: line, y: last + 0.72 }, LETTERS[line]);
    add(layer, "text", { x: -0.72, y: line }, size - line);
  }
  const lines = size < 7 ? [] : [near, last - near, ...(size > 14 && size % 2 ? [last / 2] : [])];
  for (const cx of lines) for (const cy of lines) add(layer, "circle", { class: "star", cx, cy, r: 0.08 });
  if (size % 2) add(layer, "circle", { class: "star", cx: last / 2, cy: last / 2, r: 0.08 });
}

export function drawBoard(board, size, turn, { ownership, count, hints }) {
  const layer = board.querySelector("#drawing");
  board.setAttribute("viewBox", `-1 -1 ${size + 1} ${size + 1}`);
  layer.replaceChildren();
  drawGrid(layer, size);
  [...turn.stones].forEach((stone, action) => {
    const { cx, cy } = centre(action, size);
    const [colour, dead] = [COLOURS[stone], count?.dead[action]];
    if (colour && !dead) add(layer, "circle", { class: "shadow", cx: cx + 0.03, cy: cy + 0.05, r: 0.47 });
    if (colour) add(layer, "circle", { class: `stone ${colour}${dead ? " dead" : ""}`, cx, cy, r: 0.47 });
    const share = count ? count.territory[action] : (ownership?.[action] ?? 0);
    const owner = share > 0 ? "black" : "white";
    if (Math.abs(share) > 0.15 && owner !== colour) {
      const side = (count || colour ? 0.32 : 0.56) * Math.sqrt(Math.abs(share));
      const square = { x: cx - side / 2, y: cy - side / 2, width: side, height: side, rx: 0.04 };
      add(layer, "rect", { class: `owned-${owner}`, opacity: count ? 0.9 : 0.55, ...square });
    }
  });
  if (turn.last >= 0 && turn.last < size * size) add(layer, "circle", { class: "last", r: 0.22, ...centre(turn.last, size) });
  hints?.forEach(({ action, winrate }, rank) => {
    if (action === size * size) return;
    const { cx, cy } = centre(action, size);
    add(layer, "circle", { class: rank ? "hint" : "hint best", cx, cy, r: 0.42 });
    add(layer, "text", { class: "on-hint", x: cx, y: cy }, `${Math.round(100 * winrate)}%`);
  });
}

export const graphSpan = (moves) => Math.max(moves, 20);

// Black's share fills the graph from below. It stops at the first turn that is not analysed yet.
export function drawGraph(graph, winrates, moves, now) {
  const x = (turn) => (100 * turn) / graphSpan(moves);
  const points = [];
  for (let turn = 0; winrates[turn] != null; turn++) points.push([x(turn), 100 * (1 - winrates[turn])]);
  graph.replaceChildren();
  if (points.length) {
    add(graph, "polygon", { class: "share", points: [[points[0][0], 100], ...points, [points.at(-1)[0], 100]].join(" ") });
  }
  add(graph, "path", { class: "even", d: "M0 50H100" });
  add(graph, "path", { class: "now", d: `M${x(now)} 0V100` });
}
