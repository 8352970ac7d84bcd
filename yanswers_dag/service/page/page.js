const form = document.querySelector("form");
const fields = form.elements;
const byId = (id) => document.getElementById(id);

// Strings among the children become text nodes, so names and reasons never become markup.
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function card({ user_id, name, probability, reasons }) {
  const percent = probability < 0.01 ? "under 1%" : `${Math.round(probability * 100)}%`;
  return element("li", "",
    element("div", "heading",
      element("bdi", "name", name === user_id ? `User ${user_id}` : name),
      element("span", "chance", `${percent} chance of answering`)),
    element("ul", "", ...reasons.map((reason) => element("li", "", reason))));
}

function show({ suggestions = [], notes = [], fault = "" }) {
  byId("fault").textContent = fault;
  byId("people").replaceChildren(...suggestions.map(card));
  byId("notes").replaceChildren(...notes.map((note) => element("p", "", note)));
}

async function route() {
  const response = await fetch("route", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(fields.token.value && { Authorization: `Bearer ${fields.token.value.trim()}` }),
    },
    body: JSON.stringify({
      title: fields.title.value,
      body: fields.body.value,
      category: fields.category.value.trim() || null,
      tags: fields.tags.value.split(",").map((tag) => tag.trim()).filter(Boolean),
      asker: fields.asker.value.trim() || null,
    }),
  });
  if (response.status === 401) {
    byId("token").hidden = false;
    fields.token.focus();
    return { fault: fields.token.value ? "That token is wrong." : "Enter this service's token." };
  }
  const reply = await response.json();
  if (!response.ok) return { fault: reply.detail };
  return { ...reply, fault: reply.suggestions.length ? "" : "There is nobody to suggest yet." };
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  show(await route().catch(() => ({ fault: "The service did not answer. Is it still running?" })));
});
