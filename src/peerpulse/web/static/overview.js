"use strict";

// Leads from a mark in a chart, or a row of a table, to its posts. The form under each does the same by keyboard.
for (const form of document.querySelectorAll("form.behind")) {
  const figure = form.closest("figure");
  const { filters, fixed, rows } = JSON.parse(form.dataset.behind);
  const address = (keys) => {
    const chosen = Object.entries(filters).filter(([key]) => (keys[key] ?? null) !== null);
    return `${form.getAttribute("action")}?${new URLSearchParams([...Object.entries(fixed), ...chosen.map(([key, name]) => [name, keys[key]])])}`;
  };

  const chart = figure.querySelector(".chart");
  chart?.on("plotly_click", ({ points: [{ data, pointNumber }] }) => {
    // A heat map's marks have a row and a column.
    const keys = Array.isArray(data.meta) ? [pointNumber].flat().reduce((part, place) => part?.[place], data.meta) : data.meta;
    if (keys) location.href = address(keys);
  });
  chart?.on("plotly_clickannotation", ({ index }) => (location.href = address(chart.layout.meta?.[index] ?? {})));

  figure.querySelectorAll("tbody tr").forEach((row, place) => {
    const cell = row.querySelector("td:not(.number)") ?? row.cells[0];
    cell.replaceChildren(Object.assign(document.createElement("a"), { href: address(rows[place]), textContent: cell.textContent }));
  });
}
