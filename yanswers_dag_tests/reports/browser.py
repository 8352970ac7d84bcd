"""What must hold of every report, checked in a real browser."""

import re

LAYOUT_FAULTS = """() => {
    const faults = [];
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    const ids = [...document.querySelectorAll("[id]")].map(element => element.id);
    if (new Set(ids).size < ids.length) faults.push("an id is used twice");
    for (const figure of document.querySelectorAll("figure")) {
        const fault = text => faults.push(`${figure.id}: ${text}`);
        const svg = figure.querySelector("svg"), frame = svg.getBoundingClientRect();
        if (!figure.querySelector("figcaption p").innerText) fault("no caption");
        if (frame.width < 0.9 * svg.viewBox.baseVal.width) fault("too small to read");
        const texts = [...svg.querySelectorAll("text")];
        const boxes = texts.map(text => text.getBoundingClientRect());
        boxes.forEach((a, i) => {
            if (a.left < frame.left - 2 || a.right > frame.right + 2 ||
                a.top < frame.top - 2 || a.bottom > frame.bottom + 2)
                fault(`${texts[i].textContent} is cut off`);
            boxes.slice(0, i).forEach((b, j) => {
                if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
                    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3)
                    fault(`${texts[i].textContent} covers ${texts[j].textContent}`);
            });
        });
    }
    return faults;
}"""


def check_page(page, path):
    """No console message or outside request, and every label readable on a phone and a laptop."""
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    faults = []
    for width in 375, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        faults += page.evaluate(LAYOUT_FAULTS)
    assert not faults, faults
    assert not messages, messages
    assert requests == [path.as_uri()], requests
    assert not re.search(r"\b(nan|inf|NaN|NaT)\b|None%", page.text_content("main"))
