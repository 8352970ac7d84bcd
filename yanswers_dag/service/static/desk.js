// The pages work without this. It shows that a request is under way, and stops a second click.
const busy = (is) => document.body.setAttribute("aria-busy", is);

addEventListener("submit", (event) => {
  const changes = event.target.method === "post";
  if (changes && document.body.getAttribute("aria-busy") === "true") return event.preventDefault();
  busy(true);
});
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const here = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (here && link?.origin === location.origin && !link.hash) busy(true);
});
addEventListener("pageshow", () => busy(false));
addEventListener("keydown", (event) => event.key === "Escape" && busy(false));
