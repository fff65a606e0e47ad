{
  const holder = document.currentScript.previousElementSibling;
  const [headings, ...rows] = holder.querySelector("table").rows;
  const textOf = (cell) => (cell.matches(".plot") ? "" : cell.textContent);

  // A cell's number, with a ratio such as 15.4x as a change in percent. An interval counts as its lower end.
  const scales = { s: 1e3, ms: 1, us: 1e-3, ns: 1e-6, T: 1e12, G: 1e9, M: 1e6 };
  const numberIn = (text) => {
    const match = /^(1\/)?([+-]?[\d.]+(?:e[+-]?\d+)?) ?([mun]?s|[TGMx%])?(?: to .*|\+\d+)?$/.exec(text);
    if (!match) return NaN;
    const [, isInverse, digits, unit] = match;
    if (unit === "x") return 100 * ((isInverse ? 1 / digits : digits) - 1);
    return digits * (scales[unit] ?? 1);
  };

  // Rows without a value stay last in both directions.
  const sorted = (column, sign) => {
    const all = rows.map((row) => ({ row, text: textOf(row.cells[column]) }));
    const present = all.filter(({ text }) => text !== "-");
    for (const entry of present) entry.number = numberIn(entry.text);
    const isNumeric = present.every(({ number }) => !Number.isNaN(number));
    const collator = new Intl.Collator("en", { numeric: true });
    present.sort((a, b) => sign * (isNumeric ? a.number - b.number : collator.compare(a.text, b.text)));
    return [...present, ...all.filter(({ text }) => text === "-")].map(({ row }) => row);
  };

  // A heading's first click sorts upwards, its second downwards, and its third restores the report's order.
  for (const heading of headings.cells) {
    if (rows[0].cells[heading.cellIndex].matches(".plot")) continue;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      for (const other of headings.cells) other.removeAttribute("aria-sort");
      if (order) heading.setAttribute("aria-sort", order);
      for (const row of order ? sorted(heading.cellIndex, order === "ascending" ? 1 : -1) : rows) {
        headings.parentNode.append(row);
      }
    });
  }

  const input = document.createElement("input");
  Object.assign(input, { type: "search", placeholder: "Filter by words", ariaLabel: "Filter the table" });
  const count = document.createElement("output");
  const texts = rows.map((row) => Array.from(row.cells, textOf).join(" ").toLowerCase());
  const filter = (query) => {
    const words = query.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
    count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  };
  input.addEventListener("input", () => filter(input.value));
  // A link into the table must find its row.
  document.addEventListener("click", (event) => event.target.closest("a") && filter((input.value = "")));
  const controls = document.createElement("p");
  controls.append(input, count);
  holder.before(controls);
  filter("");
}
