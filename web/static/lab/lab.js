// Follows a running race. Without this script the page reloads itself instead.

const refreshEvery = 300;

async function follow() {
  const board = document.getElementById("board");
  if (!board?.dataset.refresh) return;
  try {
    const reply = await fetch(board.dataset.refresh);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("board");
    if (fresh) show(board, fresh);
  } catch {
    say("The shop does not answer. Still trying…");
  }
  setTimeout(follow, refreshEvery);
}

function show(board, fresh) {
  board.replaceWith(fresh);
  say(fresh.dataset.status);
  if (!fresh.dataset.refresh) {
    document.getElementById("stop")?.remove();
    document.getElementById("start").disabled = false;
  }
}

// A screen reader reads the status out whenever it is set.
function say(text) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
}

follow();
