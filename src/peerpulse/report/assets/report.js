"use strict";

const MANUSCRIPT_WIDTH = 760;
const PRINT_WIDTH = 660;
const stored = (figure, name) => JSON.parse(figure.querySelector(`script.${name}`).textContent);
const charts = [...document.querySelectorAll(".chart")];

function save(name, url) {
  Object.assign(document.createElement("a"), { download: name, href: url }).click();
}

for (const chart of charts) {
  const { data, layout } = stored(chart.closest("figure"), "figure");
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
}

document.addEventListener("click", async ({ target }) => {
  const format = target.dataset?.save;
  if (!format) return;
  const figure = target.closest("figure");
  const name = `${figure.dataset.name}.${format}`;
  if (format === "csv") {
    save(name, URL.createObjectURL(new Blob(["\ufeff", stored(figure, "csv")], { type: "text/csv" })));
  } else {
    const chart = figure.querySelector(".chart");
    const size = { width: MANUSCRIPT_WIDTH, height: stored(figure, "figure").layout.height };
    save(name, await Plotly.toImage(chart, { format, ...size }));
  }
});

// A printed page is laid out without a resize event, so the charts must be told its width.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  for (const chart of charts) Plotly.relayout(chart, { width: chart.closest(".half") ? PRINT_WIDTH / 2 - 12 : PRINT_WIDTH });
});
addEventListener("afterprint", () => {
  for (const chart of charts) Plotly.relayout(chart, { width: null, autosize: true });
});
