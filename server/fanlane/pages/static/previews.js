// Keeps the page of pictures current, and scrolls a page's pictures together.

const main = document.querySelector("main");
let shown = main.innerHTML;

async function look() {
  const response = await fetch(location.href).catch(() => null);
  document.getElementById("gone").hidden = Boolean(response?.ok);
  if (response?.ok) {
    const now = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
    if (now.innerHTML !== shown) {
      shown = now.innerHTML;
      main.replaceChildren(...now.childNodes);
    }
  }
  setTimeout(look, 1500);
}

function follow({ target }) {
  if (!target.matches?.(".frame:hover, .frame:focus")) return;
  for (const frame of target.closest(".pictures").querySelectorAll(".frame")) {
    if (frame !== target) frame.scrollTop = target.scrollTop;
  }
}

main.addEventListener("scroll", follow, { capture: true });
look();
