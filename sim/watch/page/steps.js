// The controls: which call is shown.

const PLAY_INTERVAL = 350;
const control = (id) => document.getElementById(id);

function start() {
  const rising = (a, b) => a - b;
  const numbers = [...new Set(recording.sides.flatMap((side) => side.stills.map((snapshot) => snapshot.number)))].sort(rising);
  const failed = recording.sides.filter((side) => side.failure && side.stills.length > 0);
  const failures = failed.map((side) => side.failure.number).sort(rising);
  const last = numbers.length - 1;
  const parting = findParting();
  let position = 0;
  let player = null;

  function show(wanted) {
    position = Math.max(0, Math.min(wanted, last));
    const number = numbers[position];
    control("slider").value = position;
    control("number").value = number;
    for (const id of ["first", "back"]) control(id).setAttribute("aria-disabled", position === 0);
    for (const id of ["forward", "last"]) control(id).setAttribute("aria-disabled", position === last);
    control("sides").replaceChildren(...recording.sides.map((side) =>
      drawSide(side, side.stills.findLast((snapshot) => snapshot.number <= number), number)));
    if (parting) markParting(number);
    history.replaceState(null, "", `#${number}`);
    if (position === last) pause();
  }
  const showCall = (number) => show(numbers.findLastIndex((kept) => kept <= number));

  function markParting(number) {
    const isHere = number === parting.number;
    control("difference").className = isHere ? "here" : "";
    control("difference").textContent = isHere ? `The libraries part here: ${parting.text}.` :
      `The libraries ${number < parting.number ? "part" : "have parted"} at call ${parting.number}.`;
  }

  function pause() {
    clearInterval(player);
    player = null;
    control("play").textContent = "Play";
  }

  function play() {
    if (player !== null) return pause();
    if (position === last) show(0);
    player = setInterval(() => show(position + 1), PLAY_INTERVAL);
    control("play").textContent = "Pause";
  }

  const actions = {
    first: () => show(0),
    back: () => show(position - 1),
    forward: () => show(position + 1),
    last: () => show(last),
    failure: () =>
      failures.length > 0 && showCall(failures.find((number) => number > numbers[position]) ?? failures[0]),
    parting: () => parting && showCall(parting.number),
    play,
  };
  const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last", f: "failure", d: "parting",
                 p: "play" };
  function act(name) {
    if (name !== "play") pause();
    actions[name]();
  }

  for (const name in actions) control(name).onclick = () => act(name);
  document.onkeydown = (event) => {
    const name = keys[event.key] ?? keys[event.key.toLowerCase()];
    const movesCaret = event.target === control("number") && event.key.length > 1;
    if (!name || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey && event.key.length > 1 || movesCaret) return;
    event.preventDefault();
    act(name);
  };
  control("slider").max = last;
  control("slider").oninput = (event) => show(Number(event.target.value));
  control("slider").onpointerdown = control("number").onfocus = control("number").oninput = pause;
  control("number").onchange = (event) => showCall(Number(event.target.value));
  control("number").onkeydown = (event) => event.key === "Enter" && control("controls").requestSubmit();
  control("controls").noValidate = true;
  control("controls").onsubmit = (event) => {
    event.preventDefault();
    showCall(Number(control("number").value));
    control("number").blur(); // The arrow keys step again.
  };
  control("controls").hidden = last < 0;
  control("failure").hidden = failures.length === 0;
  control("parting").hidden = control("difference").hidden = !parting;
  control("total").textContent = numbers[last];

  const notes = ["The arrow keys step, and P plays."];
  if (failures.length > 0) notes.push("F goes to the failure.");
  if (parting) notes.push("D goes to where the libraries part.");
  if (recording.ranks.length < recording.allRanks)
    notes.push(`These are ranks ${recording.ranks.join(", ")} of ${recording.allRanks}; --steps-ranks picks others.`);
  if (numbers.length < numbers[last])
    notes.push(`The page keeps ${numbers.length} calls and skips the rest; --steps-from picks another stretch.`);
  control("notes").textContent = notes.join(" ");

  // A link can name a call: page.html#120.
  window.onhashchange = () => showCall(Number(location.hash.slice(1)) || 1);
  if (last >= 0) window.onhashchange();
}

if (recording) {
  start();
} else {
  control("controls").hidden = true;
  control("notes").textContent = "The simulation was ended before it could hand over its steps.";
}
