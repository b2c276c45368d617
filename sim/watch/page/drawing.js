// Draws one recorded state. Nothing here computes a state, and all text goes in as text.
"use strict";

const recording = JSON.parse(document.getElementById("film").textContent);
const part = (index) => recording.parts[index];
const MOST_CELLS = 64;
const HUES = 6;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}
const html = (name, attributes, ...children) => fill(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const faint = (text) => html("span", { class: "faint" }, text);
const range = (count) => [...Array(count).keys()];

// "0-2,5"
const runsOf = (ranks) => ranks.filter((rank) => !ranks.includes(rank - 1)).map((first) => {
  const last = ranks.find((rank) => rank >= first && !ranks.includes(rank + 1));
  return first === last ? first : `${first}-${last}`;
}).join();

const siteOf = (call) => recording.sites[part(call).site];
const callText = (call) => (call === null ? "the library" : `${part(call).name} at ${siteOf(call).place}`);

// A line keeps its colour through the run, and on both sides.
const hues = new Map();
function hue(call) {
  const key = callText(call);
  if (!hues.has(key)) hues.set(key, hues.size % HUES);
  return `--hue: var(--hue${hues.get(key)})`;
}

function drawSource(snapshot) {
  const { file, line } = siteOf(snapshot.call);
  const lines = recording.sources[file] ?? {};
  const box = html("div", { class: "source", tabindex: 0, role: "region", "aria-label": "Source" });
  if (!(line in lines)) return fill(box, {}, [html("div", {}, " The source of this call is not known.")]);
  for (const number of range(9).map((i) => Math.max(line - 4, 1) + i)) {
    const here = recording.ranks.filter((_, i) => {
      const { call } = part(snapshot.ranks[i]);
      return call !== null && siteOf(call).file === file && siteOf(call).line === number;
    });
    if (!(number in lines)) continue;
    const at = html("span", { class: "at", title: "The ranks at this line" }, here.length ? `${runsOf(here)} ▸` : "");
    box.append(html("div", { class: number === line ? "here" : "" }, at, faint(number), lines[number]));
  }
  return box;
}

function drawBitmap({ ids, taken }) {
  const isTaken = (id) => (parseInt(taken[id >> 2], 16) & (8 >> id % 4)) !== 0;
  const label = { role: "img", "aria-label": `Map of ids: ${range(ids).filter(isTaken).length} of ${ids} taken` };
  if (ids <= MOST_CELLS) {
    const cells = range(ids).map((id) => html("i", { class: isTaken(id) ? "taken" : "" }, id));
    return html("div", { class: "cells ids", ...label }, cells);
  }
  const width = 128;
  const strokes = range(ids).filter(isTaken).map((id) => `M${id % width} ${Math.floor(id / width) + 0.5}h1`);
  const viewBox = `0 0 ${width} ${Math.ceil(ids / width)}`;
  return svg("svg", { class: "ids", viewBox, ...label }, svg("path", { d: strokes.join("") }));
}

const bar = (pieces, whole) =>
  html("div", { class: "bar" }, pieces.filter(({ count }) => count > 0).map(({ call, count }) =>
    html("i", { style: `${hue(call)}; width: ${(100 * count) / whole}%` })));

function drawSupply({ limit, countable, holders }) {
  if (limit === null) return null;
  if (!countable || limit > MOST_CELLS) return bar(holders, limit);
  const held = holders.flatMap(({ call, count }) => Array(Math.min(count, limit)).fill(hue(call)));
  return html("div", { class: "cells" }, range(limit).map((i) => html("i", { style: held[i] ?? "" })));
}

const ROLES = { unexpected: ", not yet received", "in-flight": ", under way", kept: ", kept by the library",
                defect: ", lost by the library" };

function drawLevel(level, failing) {
  const holders = level.holders.map(({ call, role, text }) =>
    html("li", {}, html("span", { class: "swatch", style: hue(call) }),
      `${text} from ${callText(call)}${ROLES[role] ?? ""}`));
  return html("div", { class: level.resource === failing ? "level fails" : "level", "data-resource": level.resource },
    html("p", {}, html("b", {}, level.resource), html("span", { class: "share" }, level.text),
      "nic" in level && faint(`on NIC ${level.nic}`),
      html("span", { class: "faint", title: "Where the limit comes from" }, `(${level.basis})`)),
    drawSupply(level), html("ul", {}, holders));
}

function doingText({ doing, call, reason }) {
  if (call === null) return "has not started";
  const verb = { returned: "is past", inside: "is leaving", waits: "waits in", struck: "dies in" }[doing];
  return `${verb} ${callText(call)} ${doing === "waits" ? reason : ""}`.trim();
}

function drawRank(rank, state, failing, showsIds) {
  const ids = showsIds && "bitmap" in state ? part(state.bitmap) : null;
  const which = ids?.ids === recording.mostIds ? `ids 0 to ${ids.ids - 1}` : "map of ids";
  return html("section", { class: `card rank ${state.doing}` }, html("h3", {}, `rank ${rank}`),
    html("p", { class: "doing" }, doingText(state)),
    ids && html("div", { class: "level" }, html("p", {}, html("b", {}, which), faint("with the library's own")),
      drawBitmap(ids)),
    state.levels.map((level) => drawLevel(part(level), state.doing === "struck" && failing)));
}

function drawNode(node, { levels, segments, allSegments }, failing) {
  if (levels.length + segments.length === 0) return null;
  const rows = segments.map(part).map(({ call, size, touched, text }) =>
    html("li", { class: "segment" }, `${text}, from ${callText(call)}`, bar([{ call, count: touched }], size)));
  const more = allSegments > segments.length ? `the newest ${segments.length} of ${allSegments}` : "";
  return html("section", { class: "card" }, html("h3", {}, `node ${node}`),
    levels.map((level) => drawLevel(part(level), failing)),
    rows.length > 0 && html("div", { class: "level" },
      html("p", {}, html("b", {}, "shared segments"), faint(more)), html("ul", {}, rows)));
}

// The ranks stand in a row. Waits arch over them, and messages under them.
function drawGraph(snapshot) {
  const [width, middle, radius] = [560, 68, 14];
  const x = (rank) => ((recording.ranks.indexOf(rank) + 0.5) * width) / recording.ranks.length;
  const drawn = new Set();
  function arrow(kind, from, to) {
    const key = `${kind} ${from} ${to}`;
    if (!recording.ranks.includes(from) || !recording.ranks.includes(to) || drawn.has(key)) return null;
    drawn.add(key);
    const up = kind === "wait" ? -1 : 1;
    const [start, end, y] = [x(from) - 6, x(to) + 6, middle + up * radius];
    const rise = up * ((from < to ? 26 : 44) + (kind === "received" ? 9 : 0) + Math.abs(end - start) / 40);
    return svg("g", { class: kind },
      svg("path", { d: `M${start} ${y}C${start} ${y + rise} ${end} ${y + rise} ${end} ${y + up * 7}` }),
      svg("polygon", { points: `${end},${y} ${end - 5},${y + up * 9} ${end + 5},${y + up * 9}` }));
  }
  const states = snapshot.ranks.map(part);
  return svg("svg", { class: "traffic", viewBox: `0 0 ${width} ${2 * middle}`, "aria-hidden": true },
    svg("text", { y: 14 }, "waits for"), svg("text", { y: 2 * middle - 6 }, "messages"),
    states.flatMap((state, i) => state.waitsFor.map((other) => arrow("wait", recording.ranks[i], other))),
    snapshot.inFlight.map(part).map(({ from, to }) => arrow("flight", from, to)),
    snapshot.received.map(part).map(({ from, to }) => arrow("received", from, to)),
    recording.ranks.flatMap((rank, i) => [
      svg("circle", { class: `node ${states[i].doing}`, cx: x(rank), cy: middle, r: radius }),
      svg("text", { class: "mid", x: x(rank), y: middle + 4 }, rank)]));
}

function drawTraffic(snapshot) {
  const item = (kind, label, text) => html("li", { class: kind }, html("b", {}, label), " ", text);
  const envelope = ({ from, to, size, tag }) => `${from} → ${to}, ${size}, tag ${tag}`;
  const way = ({ rendezvous }) =>
    rendezvous ? "rendezvous, the data stays at the sender" : "eager, the data waits at the receiver";
  const unlisted = snapshot.allInFlight - snapshot.inFlight.length;
  const items = [
    ...snapshot.ranks.map(part).flatMap(({ doing, reason }, i) =>
      doing === "waits" ? [item("wait", "waits", `rank ${recording.ranks[i]}, ${reason}`)] : []),
    ...snapshot.received.map(part).map((message) => item("received", "received", envelope(message))),
    ...snapshot.inFlight.map(part).map((message) => item("flight", "in flight", `${envelope(message)}: ${way(message)}`)),
  ];
  if (unlisted > 0) items.push(html("li", { class: "faint" }, `and ${unlisted} more in flight`));
  if (items.length === 0) items.push(html("li", { class: "faint" }, "Nobody waits, and no message is in flight."));
  return html("ul", {}, items);
}

function drawEnding({ standing, verdict, failure }, fails) {
  const label = (text) => html("b", { class: "label" }, text);
  if (!fails) return html("article", { class: `ending ${standing}` }, label("The run ends here. "), verdict);
  return html("article", { class: `ending ${standing}` }, label(failure.summary),
    failure.forecast && html("p", {}, `This run ends well. Forecast: ${failure.forecast}.`),
    failure.cause && html("p", {}, `Cause: ${failure.cause}; ${failure.evidence}.`),
    failure.remedy && html("p", {}, `What to change: ${failure.remedy}.`),
    failure.reaction && html("p", {}, `What happens: ${failure.reaction}.`),
    failure.message && html("pre", {}, failure.message));
}

// The first call after which the two libraries leave a rank in different states, or at which one fails.
function findParting() {
  if (recording.sides.length < 2) return null;
  const [left, right] = recording.sides;
  const others = new Map(right.stills.map((snapshot) => [snapshot.number, snapshot]));
  const firstFailure = Math.min(...recording.sides.map(({ failure }) => failure?.forecast === "" ? failure.number : Infinity));
  const failsAlike = left.failure?.number === right.failure?.number && left.failure?.forecast === "" && right.failure.forecast === "";
  for (const { number, ranks } of left.stills) {
    const states = [ranks, others.get(number)?.ranks].map((indices) => indices?.map(part));
    const at = states[1] ? states[0].findIndex((state, i) => state.doing !== states[1][i].doing) : -1;
    if (at >= 0 && number <= firstFailure) {
      const [one, other] = recording.sides.map((side, i) => `under ${side.profile} it ${doingText(states[i][at])}`);
      return { number, text: `rank ${recording.ranks[at]}: ${one}; ${other}` };
    }
  }
  if (firstFailure === Infinity || failsAlike) return null;
  const failed = recording.sides.find(({ failure }) => failure?.number === firstFailure);
  return { number: firstFailure, text: `only ${failed.profile} fails at this call` };
}

// `snapshot` is the last one that this side has kept up to call `number`.
function drawSide(side, snapshot, number) {
  const head = html("div", {},
    html("h2", {}, html("b", { class: `badge ${side.standing}` }, side.standing),
      ` ${side.profile} `, faint(side.title)),
    html("p", { class: "faint" }, [side.verdict, ...side.caveats].join("; ")));
  if (!snapshot) return html("section", { class: "side" }, head, html("p", {}, "These ranks made no MPI call."));
  const { other } = snapshot;
  const ended = snapshot === side.stills.at(-1);
  const fails = snapshot.number === side.failure?.number;
  const failing = fails ? side.failure.resource : null;
  const behind = snapshot.number === number ? "" : ended ? " (this side has ended)" : " (the nearest call that was kept)";
  const showsIds = side.usesIds ??= side.stills.some(({ ranks }) =>
    ranks.some((rank) => part(rank).levels.some((level) => part(level).resource === "context-ids")));
  return html("section", { class: "side" }, head,
    html("div", { class: "where" },
      html("p", { class: "now" }, `Call ${snapshot.number}: rank ${snapshot.rank}, ${callText(snapshot.call)}`, faint(behind)),
      drawSource(snapshot), drawGraph(snapshot), (ended || fails) && drawEnding(side, fails)),
    html("div", { class: "supplies" },
      html("div", { class: "cards" },
        other && drawRank(other.rank, other.state, failing, showsIds),
        recording.ranks.map((rank, i) => drawRank(rank, part(snapshot.ranks[i]), failing, showsIds))),
      html("div", { class: "cards" }, other?.nodeState && drawNode(other.node, other.nodeState, failing),
        side.nodes.map((node, i) => drawNode(node, part(snapshot.nodes[i]), failing)))),
    html("div", { class: "post" }, html("h3", {}, "Messages, and who waits for whom"), drawTraffic(snapshot)));
}
