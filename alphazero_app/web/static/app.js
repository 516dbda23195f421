// The page's state and controls. All that comes from a game's file is set as text, never as markup.

import { actionAt, centre, drawBoard, drawGraph, graphSpan, vertex } from "./draw.js";

const $ = (id) => document.getElementById(id);
const NAMES = { black: "Black", white: "White" };
const STORAGE_KEY = "alphazero-1";

// What a reload keeps. `reviewing` is true of an opened file, until the person plays on from it.
const kept = { sgf: null, wish: null, reviewing: false, winrates: [], showGraph: true, showOwnership: false };
let view = null; // the server's account of the game
let turn = 0; // the one on show
let analyses = []; // by turn; replaced whenever its turns may no longer be the game's
let [busy, analysing, hinting, problem, cursor] = [false, false, false, "", null];

const lastTurn = () => view.turns.length - 1;
const botsTurn = () => !view.over && !kept.reviewing && view.turns.at(-1).toPlay !== kept.wish.colour;
const myTurn = () => !busy && !view.over && !kept.reviewing && !botsTurn() && turn === lastTurn();
const countOnShow = () => (turn === lastTurn() ? view.count : null);

async function ask(name, body) {
  const request = { method: "POST", headers: { "X-Alphazero": "1" }, body: body instanceof File ? body : JSON.stringify(body) };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("the bot is not running: start alphazero play again, and reload");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function remember() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
  } catch {
    problem = "the browser will not store this game, so save it before you reload";
  }
}

function take(next, isAnotherGame) {
  const shared = isAnotherGame ? 0 : Math.min(next.turns.length, view?.turns.length ?? Infinity);
  if (isAnotherGame || shared < (view?.turns.length ?? 0)) analyses = analyses.slice(0, shared);
  kept.winrates = kept.winrates.slice(0, shared);
  [view, kept.sgf, turn, hinting] = [next, next.sgf, next.turns.length - 1, false];
  remember();
}

// Sends one change, and then lets the bot move if it is its turn. `settings` are kept only if it succeeds.
async function change(name, body, settings = {}) {
  if (busy) return;
  const isAnotherGame = name === "new" || name === "open";
  const about = () => ({ sgf: kept.sgf, colour: kept.wish.colour, level: kept.wish.level });
  [busy, problem] = [true, ""];
  render();
  try {
    const next = await ask(name, isAnotherGame ? body : { ...about(), ...body });
    Object.assign(kept, settings);
    take(next, isAnotherGame);
    if (botsTurn()) {
      render();
      take(await ask("reply", about()), false);
    }
  } catch (error) {
    problem = error.message;
  }
  busy = false;
  render();
  analyse();
}

function nextToAnalyse() {
  if (!analyses[turn] && (hinting || kept.showOwnership || kept.showGraph)) return turn;
  return kept.showGraph ? view.turns.findIndex((_, at) => kept.winrates[at] == null) : -1;
}

async function analyse() {
  if (analysing || !view) return;
  analysing = true;
  try {
    for (let at; !busy && (at = nextToAnalyse()) >= 0; ) {
      const [list, found] = [analyses, await ask("analyse", { sgf: kept.sgf, turn: at })];
      if (list !== analyses) continue;
      [analyses[at], kept.winrates[at]] = [found, found.winrate];
      render();
    }
    remember();
  } catch (error) {
    problem = error.message;
    render();
  }
  analysing = false;
}

function describeResult(result) {
  const [, winner, margin] = /^([BW])\+(.*)$/.exec(result) ?? [];
  if (!winner) return /^(0|draw|jigo)$/i.test(result) ? "The game is a draw." : `Result: ${result}`;
  const how = { R: " by resignation", T: " on time", F: " by forfeit" }[margin[0]] ?? (margin && ` by ${margin}`);
  return `${winner === "B" ? "Black" : "White"} wins${how}.`;
}

function statusText() {
  if (problem) return `${problem[0].toUpperCase()}${problem.slice(1)}.`;
  if (!view) return "Starting…";
  const { last, toPlay } = view.turns[turn];
  const passed = last === view.size ** 2;
  if (hinting && analyses[turn]) return `The bot would play ${vertex(analyses[turn].hints[0].action, view.size)}.`;
  if (turn === lastTurn() && view.over) {
    return describeResult(view.result || view.count.result) + (view.count ? " Click a group that is marked wrongly." : "");
  }
  if (turn < lastTurn() || kept.reviewing) {
    return `${turn ? `Move ${turn}: ${vertex(last, view.size)}. ` : ""}${NAMES[toPlay]} to play.`;
  }
  if (busy) return "Thinking…";
  return passed ? "The bot passed. Pass too, to count the game." : "Your move.";
}

function render() {
  $("status").textContent = statusText();
  $("status").classList.toggle("error", Boolean(problem));
  document.body.dataset.busy = busy;
  if (!view) return;
  const [now, found] = [view.turns[turn], analyses[turn]];
  const ownership = kept.showOwnership ? found?.ownership : null;
  drawBoard($("board"), view.size, now, { ownership, count: countOnShow(), hints: hinting ? found?.hints : null });
  drawGraph($("graph"), kept.winrates, lastTurn(), turn);
  drawCursor();
  $("graph").toggleAttribute("hidden", !kept.showGraph);
  Object.keys(NAMES).forEach((colour, index) => {
    $(colour).querySelector("b").textContent = $(colour).title = view[colour] || NAMES[colour];
    $(colour).querySelector("small").textContent = `${now.captures[index]} captured`;
    $(colour).classList.toggle("to-play", now.toPlay === colour && !(view.over && turn === lastTurn()));
  });
  const lead = found && `${found.lead > 0 ? "B" : "W"}+${Math.abs(found.lead).toFixed(1)}`;
  $("estimate").textContent = found && kept.showGraph ? `B ${Math.round(100 * found.winrate)}% · ${lead}` : "";
  $("about").textContent = `Move ${turn} of ${lastTurn()} · komi ${view.komi} · ${view.rules}`;
  Object.assign($("comment"), { textContent: now.comment, hidden: !now.comment });
  Object.assign($("turn"), { max: lastTurn(), value: turn });
  [$("show-graph").checked, $("show-ownership").checked] = [kept.showGraph, kept.showOwnership];
  $("pass").disabled = $("resign").disabled = !myTurn();
  $("undo").disabled = busy || kept.reviewing || (!lastTurn() && !view.over);
  $("new").disabled = $("open").disabled = $("hint").disabled = $("resume").disabled = busy;
  $("resume").hidden = turn === lastTurn() && (!kept.reviewing || Boolean(view.count));
}

function drawCursor() {
  const free = cursor !== null && myTurn() && view.turns[turn].stones[cursor] === "0";
  $("cursor").setAttribute("class", free ? kept.wish.colour : "");
  for (const [name, value] of Object.entries(centre(cursor ?? 0, view.size))) $("cursor").setAttribute(name, value);
}

function show(wanted) {
  [turn, hinting, problem] = [Math.max(0, Math.min(lastTurn(), wanted)), false, ""];
  render();
  analyse();
}

function choose(action) {
  if (action === null) return;
  if (myTurn()) change("play", { action });
  else if (countOnShow() && view.turns[turn].stones[action] !== "0") change("dispute", { action });
}

function onKey(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -view.size, ArrowDown: view.size }[event.key];
  if (event.target === $("board") && myTurn() && event.target.matches(":focus-visible")) {
    const area = view.size ** 2;
    if (event.key === "Enter") choose(cursor);
    if (!step) return;
    event.preventDefault();
    cursor = cursor === null ? area >> 1 : (cursor + step + area) % area;
    drawCursor();
  } else if (Math.abs(step) === 1 && !event.target.matches("input, select")) show(turn + step);
}

function startFromForm() {
  const { size, colour, level, handicap, komi, rules } = Object.fromEntries(new FormData($("form")));
  const wish = { size: +size, colour, level: +level, handicap: +handicap, komi: komi === "" ? null : +komi, rules };
  change("new", wish, { wish, reviewing: false });
}

function openForm() {
  for (const [name, value] of Object.entries(kept.wish)) $("form").elements[name].value = value ?? "";
  $("form").elements.rules.value ||= "chinese";
  $("dialog").showModal();
}

function save() {
  const href = URL.createObjectURL(new Blob([kept.sgf], { type: "application/x-go-sgf" }));
  Object.assign(document.createElement("a"), { href, download: "game.sgf" }).click();
}

function setSwitch(name, event) {
  kept[name] = event.target.checked;
  remember();
  render();
  analyse();
}

function connectControls() {
  for (let size = 19; size >= 2; size--) $("form").elements.size.add(new Option(`${size} × ${size}`, size));
  $("board").onclick = (event) => choose(actionAt($("board"), event, view.size));
  $("board").onpointermove = $("board").onpointerleave = (event) => {
    cursor = event.type === "pointermove" && event.pointerType === "mouse" ? actionAt($("board"), event, view.size) : null;
    drawCursor();
  };
  document.onkeydown = onKey;
  $("pass").onclick = () => choose(view.size ** 2);
  $("undo").onclick = () => change("undo");
  $("resign").onclick = () => change("resign");
  $("hint").onclick = () => {
    hinting = !hinting;
    render();
    analyse();
  };
  $("resume").onclick = () => {
    const wish = kept.reviewing ? { ...kept.wish, colour: view.turns[turn].toPlay } : kept.wish;
    change("resume", { turn }, { wish, reviewing: false });
  };
  $("back").onclick = () => show(turn - 1);
  $("forward").onclick = () => show(turn + 1);
  $("turn").oninput = (event) => show(+event.target.value);
  $("graph").onclick = (event) => {
    const box = $("graph").getBoundingClientRect();
    show(Math.round(((event.clientX - box.left) / box.width) * graphSpan(lastTurn())));
  };
  $("show-graph").onchange = (event) => setSwitch("showGraph", event);
  $("show-ownership").onchange = (event) => setSwitch("showOwnership", event);
  [$("new").onclick, $("form").onsubmit, $("save").onclick] = [openForm, startFromForm, save];
  $("cancel").onclick = () => $("dialog").close();
  $("open").onclick = () => $("file").click();
  $("file").onchange = async ({ target }) => {
    if (target.files[0]) await change("open", target.files[0], { reviewing: true });
    target.value = "";
  };
}

connectControls();
Object.assign(kept, JSON.parse(localStorage.getItem(STORAGE_KEY)));
const defaults = await ask("defaults", {});
// A game that nobody has moved in gives way to what the command line asks for now.
const untouched = !kept.sgf || (!kept.reviewing && !/;[BW]\[/.test(kept.sgf) && kept.defaults !== JSON.stringify(defaults));
kept.defaults = JSON.stringify(defaults);
if (untouched) await change("new", defaults, { wish: defaults, reviewing: false });
else await change("view");
