// SPDX-License-Identifier: MIT
// Zoom and search for a flame graph. Positions are shares of the whole, 0 to 1.
"use strict";
const WIDTH = 1180, MARGIN = 10, LETTER = 7.3;
const byId = (id) => document.getElementById(id);
const frames = [...document.querySelectorAll(".frame")].map((group) => ({
	group,
	box: group.querySelector("rect"),
	label: group.querySelector("text"),
	name: group.dataset.name,
	start: Number(group.dataset.start),
	share: Number(group.dataset.share),
	depth: Number(group.dataset.depth),
}));

function fit(name, width) {
	const letters = [...name], room = Math.floor((width - 6) / LETTER);
	if (room < 3) return "";
	return letters.length <= room ? name : letters.slice(0, room - 2).join("") + "..";
}

function zoom(to) {
	for (const frame of frames) {
		const start = Math.max(0, (frame.start - to.start) / to.share);
		const end = Math.min(1, (frame.start + frame.share - to.start) / to.share);
		const width = Math.max(0, end - start) * WIDTH;
		frame.group.style.display = width > 0.01 ? "" : "none";
		frame.group.style.opacity = frame.depth < to.depth ? 0.5 : "";
		frame.box.setAttribute("x", MARGIN + start * WIDTH);
		frame.box.setAttribute("width", width);
		frame.label.setAttribute("x", MARGIN + start * WIDTH + 3);
		frame.label.textContent = fit(frame.name, width);
	}
	byId("reset").style.display = to.depth ? "inline" : "none";
}

// A frame comes before those it calls, so a match within a match is skipped.
function search(word) {
	let share = 0, covered = 0;
	for (const frame of frames) {
		const matches = word !== "" && frame.name.toLowerCase().includes(word.toLowerCase());
		frame.group.classList.toggle("match", matches);
		if (matches && frame.start >= covered - 1e-8) {
			share += frame.share;
			covered = frame.start + frame.share;
		}
	}
	byId("matched").textContent = word ? `Matched: ${(100 * share).toFixed(1)}%` : "";
}

function ask() {
	search(prompt("Find functions whose name contains:") ?? "");
}

for (const frame of frames) {
	frame.group.addEventListener("click", () => zoom(frame));
	frame.group.addEventListener("mouseover", () => {
		byId("details").textContent = frame.group.querySelector("title").textContent;
	});
}
byId("reset").addEventListener("click", () => zoom(frames[0]));
byId("search").addEventListener("click", ask);
document.addEventListener("keydown", (event) => {
	if (event.key === "/") event.preventDefault(), ask();
	if (event.key === "Escape") search(""), zoom(frames[0]);
});
