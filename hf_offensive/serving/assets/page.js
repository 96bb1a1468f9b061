const byId = id => document.getElementById(id);
const DECISIONS = {
  allow: "Publish it. Nothing reached a threshold.",
  review: "Hold it for a moderator to read.",
  block: "Reject it. It attacks someone, or breaks the policy.",
};
const STATUSES = {
  empty: "The text is empty.",
  too_long: "The text is too long to judge.",
  unsupported_language: "Some or all of it is in a language that this server does not judge.",
};
const TYPING_PAUSE_MS = 300, PATIENCE_MS = 60_000;

function element(name, attributes = {}, text = "", namespace = "http://www.w3.org/1999/xhtml") {
  const node = document.createElementNS(namespace, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return node;
}

function languageName(code) {
  return new Intl.DisplayNames(["en"], {type: "language"}).of(code);
}

async function ask(path, signal, body) {
  const key = byId("key").value.trim();
  // A header takes bytes, and the server compares the key's UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  const headers = {"Content-Type": "application/json", ...(key && {Authorization: `Bearer ${bytes}`})};
  const response = await fetch(path, {method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal})
    .catch(() => { throw new Error("The server did not answer."); });
  if (response.status === 401) {
    byId("key-field").hidden = false;
    byId("key").setAttribute("aria-invalid", Boolean(key));
    throw new Error(key ? "That API key is wrong." : "This server needs an API key. Enter it above.");
  }
  byId("key").removeAttribute("aria-invalid");
  const reply = await response.json().catch(() => null);
  if (!response.ok || !reply) throw new Error(reply?.detail ?? `The server answered with error ${response.status}.`);
  return reply;
}

function showChoices({policies, languages}) {
  if (byId("policy").options.length) return;
  byId("policy").append(...policies.map(name => element("option", {value: name}, name)));
  byId("language").append(...(languages ?? []).map(code => element("option", {value: code}, languageName(code))));
  byId("choices").hidden = false;
}

function showState(kind, heading, note) {
  byId("verdict").className = kind;
  byId("decision").textContent = heading;
  byId("note").textContent = note;
  byId("facts").hidden = byId("result").hidden = true;
}

function reasonText(reason, prediction, labels) {
  if (reason === prediction.status) return STATUSES[reason];
  if (!prediction.flagged.includes(reason)) return `The policy lists “${reason}”.`;
  return labels[reason].meaning ? `${reason}: ${labels[reason].meaning}` : reason;
}

function showFacts(prediction, labels) {
  const {language, severity, reasons} = prediction;
  byId("reasons").replaceChildren(...reasons.map(reason => element("li", {}, reasonText(reason, prediction, labels))));
  byId("reasons-part").hidden = !reasons.length;
  byId("found-language").textContent = language ? languageName(language) : "Not identified";
  byId("severity").textContent = `${severity.toFixed(2)} of 1. Threats rank above insults, and those above swearing.`;
  byId("facts").hidden = prediction.status === "empty";
}

function showSpans(text, spans) {
  const characters = Array.from(text);  // Offsets count code points.
  const part = (start, end) => characters.slice(start, end).join("");
  const box = byId("marked");
  let done = 0, strongest;
  box.replaceChildren();
  for (const span of [...spans].sort((a, b) => a.start - b.start)) {
    const mark = element("mark", {}, part(span.start, span.end));
    if (span === spans[0]) strongest = mark;
    box.append(part(done, span.start), mark);
    done = span.end;
  }
  box.append(part(done));
  box.scrollTop = strongest ? strongest.offsetTop - box.clientHeight / 2 : 0;
  byId("marked-count").textContent = spans.length > 1 ? `(${spans.length} marks)` : "";
}

function scoreRow(label, score, flagged, {meaning, parent, review, block}) {
  const kind = !flagged ? "" : block !== null && score >= block ? "block" : "review";
  const bar = element("div", {class: "bar", role: "meter", "aria-label": label, "aria-valuenow": Math.round(100 * score)});
  const limits = Object.entries({review: review === block ? null : review, block}).filter(([, from]) => from !== null);
  for (const [name, property, value] of [["fill", "width", score], ...limits.map(([, from]) => ["tick", "left", from])]) {
    bar.appendChild(element("div", {class: name})).style[property] = `${100 * value}%`;
  }
  const rule = limits.map(([name, from]) => `${name} from ${from.toFixed(2)}`).join(", ") || "not flagged here";
  const row = element("li", {class: kind});
  row.append(
    element("span", {class: "name"}, flagged ? `${label} ⚑` : label), bar, element("span", {}, score.toFixed(2)),
    element("small", {}, [meaning, parent ? `${rule}, only with ${parent}` : rule].filter(Boolean).join(" · ")),
  );
  return row;
}

function showScores({scores, flagged}, labels) {
  const order = Object.keys(scores).sort((a, b) => flagged.includes(b) - flagged.includes(a) || scores[b] - scores[a]);
  byId("scores").replaceChildren(...order.map(label => scoreRow(label, scores[label], flagged.includes(label), labels[label])));
}

function showTree(tokens) {
  const svg = byId("tree"), draw = (name, attributes, text) => svg.append(element(name, attributes, text, svg.namespaceURI));
  byId("tree-part").hidden = !tokens.length;
  svg.replaceChildren();
  let width = 0;
  const centres = tokens.map(([token]) => (width += 8.5 * token.length + 14) - (8.5 * token.length + 14) / 2);
  const rise = index => 10 + 5 * Math.sqrt(Math.abs(centres[index] - centres[tokens[index][1]]));
  const base = 0.75 * Math.max(0, ...tokens.map((_, index) => rise(index))) + 4;
  tokens.forEach(([token, head], index) => {
    const x = centres[index], to = centres[head], top = base - rise(index);
    draw("text", {x, y: base + 20, "font-weight": head === index ? 700 : 400}, token);
    if (head === index) return;
    draw("path", {d: `M${x} ${base} C${x} ${top} ${to} ${top} ${to} ${base}`});
    draw("circle", {cx: x, cy: base, r: 2.5});
  });
  svg.setAttribute("width", width);
  svg.setAttribute("height", base + 28);
  svg.setAttribute("aria-label", tokens.map(([token, head], index) => head === index ? `${token} is a root` : `${token} depends on ${tokens[head][0]}`).join(", "));
}

function showPrediction(text, {predictions: [prediction], trees: [tree]}, {labels}) {
  const {decision, label, status, spans} = prediction;
  const note = status === "empty" ? STATUSES.empty : DECISIONS[decision] ?? "This model sorts texts, and decides nothing.";
  showState(decision ?? "", decision ?? label, note);
  showFacts(prediction, labels);
  byId("result").hidden = false;
  byId("marked-part").hidden = !spans.length;
  byId("scores-part").hidden = status !== "ok";
  showSpans(text, spans);
  showScores(prediction, labels);
  showTree(tree);
}

let current = new AbortController(), timer;

function forget() {
  clearTimeout(timer);
  current.abort();
  current = new AbortController();
  showState("", byId("text").value.trim() && "Checking…", "");
}

async function check() {
  forget();
  const own = current.signal, signal = AbortSignal.any([own, AbortSignal.timeout(PATIENCE_MS)]);
  const text = byId("text").value, policy = byId("policy").value || "default", language = byId("language").value || null;
  try {
    const reply = text.trim() && await ask("v1/predict", signal, {texts: [text], policy, language, explain: true, tree: true});
    const found = reply?.predictions?.[0].language;
    const info = await ask(`v1/info?${new URLSearchParams({policy, ...(found && {language: found})})}`, signal);
    if (own.aborted) return;
    showChoices(info);
    if (reply) showPrediction(text, reply, info);
  } catch (error) {
    if (!own.aborted) showState("failed", text.trim() && "Not checked", error.message);
  }
}

document.querySelector("form").addEventListener("submit", event => { event.preventDefault(); check(); });
document.querySelector("form").addEventListener("input", () => { forget(); timer = setTimeout(check, TYPING_PAUSE_MS); });
byId("legend").append(...Object.entries(DECISIONS).flatMap(([name, meaning]) => [element("dt", {class: name}, name), element("dd", {}, meaning)]));
check();
