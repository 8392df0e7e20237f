// Collecting the rows of a list that renders only what is on screen.
//
// Each step scrolls no further than the last row collected, so none is skipped, and whatever comes
// after that row is new. Rows are told apart by place, so equal texts are all kept.
{
  // After these, gaps and empty rows are taken to be how this list is.
  const MAX_VAIN_WAITS = 3;
  const REWIND_SECONDS = 0.5;
  const REDRAW_SECONDS = 1.5;
  // A longer time between steps is a page or a machine that was busy, and no sign of the list's end.
  const MAX_STEP_SECONDS = 0.3;
  const CELL = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
  let run = null;

  const listScroller = (row) => api.scrollerOf(api.flatParent(row), "y");

  const placed = (elements, scroller) => {
    const top = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
    return elements.filter(api.isVisible).map((el) => {
      const box = el.getBoundingClientRect();
      return { el, y: Math.round(box.top - top + scroller.scrollTop), x: box.left, height: box.height };
    })
      // Spare rows are parked above the content.
      .filter((row) => row.y + row.height > run.origin)
      .sort((a, b) => a.y - b.y || a.x - b.x);
  };

  const isListed = (el) => el.checkVisibility() || Boolean(el.closest("canvas"));

  // The transparent box that lies over a canvas, and does its scrolling.
  const coverOf = (canvas) => {
    for (let up = canvas.parentElement; up && up !== document.body; up = up.parentElement) {
      const box = api.flatElements(up).find((el) => api.scrolls(el, "y"));
      if (box || up.offsetHeight > 1.5 * canvas.offsetHeight) return box ?? document.scrollingElement;
    }
    return document.scrollingElement;
  };

  // Where the boxes stood before a table was scrolled through.
  let places = [];
  api.scrollBack = async () => {
    for (const [box, top] of places.splice(0)) box.scrollTo({ top, behavior: "instant" });
    await api.nextFrame();
  };

  const scrollCanvas = async (canvas, table, to) => {
    const box = coverOf(canvas);
    const [from, before, until] = [box.scrollTop, table.innerHTML, performance.now() + 1000 * REDRAW_SECONDS];
    if (box !== document.scrollingElement) box.scrollTo({ top: to === "top" ? 0 : from + 0.7 * box.clientHeight, behavior: "instant" });
    while (box.scrollTop !== from && table.innerHTML === before && performance.now() < until) await api.nextFrame();
    return box.scrollTop !== from;
  };

  // A cell that spans columns is followed by empty ones. A grid may make its cells in any order.
  const cellsOf = (row) => [...row.cells ?? row.querySelectorAll(CELL)].filter(isListed)
    .sort((a, b) => a.ariaColIndex - b.ariaColIndex)
    .flatMap((cell) => [textIn(cell), ...Array((cell.colSpan ?? 1) - 1).fill("")]);

  const textIn = (cell) => {
    const field = cell.querySelector("input:not([type=hidden]), select, textarea");
    if (!field) return api.textOf(cell) || api.nameOf(cell) || (cell.closest("canvas") ? api.normalize(cell.textContent) : "");
    return /checkbox|radio/.test(field.type) ? `${field.checked ? "[x]" : "[ ]"} ${api.textOf(cell)}`.trim() : api.valueOf(field);
  };

  const contentOf = (el) => ({
    text: api.textOf(el),
    cells: cellsOf(el),
    index: Number(el.ariaRowIndex),
    links: [...new Set([el, ...api.flatElements(el)].filter((a) => a.matches("a[href]"))
      .map((a) => a.href).filter((href) => typeof href === "string")
      // A relative link inherits the login in the document's URL.
      .map((href) => href.replace(/^([^/]*\/\/)[^/?#]*@/, "$1")))],
  });

  // The rows that a table has drawn, and whether scrolling would draw more.
  // A grid on a canvas lists the rows in view for screen readers. `to` first scrolls that.
  api.rowsOf = async (table, to) => {
    const canvas = table.closest("canvas");
    const hasMoved = Boolean(canvas && to) && await scrollCanvas(canvas, table, to);
    const all = [...table.rows ?? table.querySelectorAll("tr, [role=row]")].filter(isListed);
    const rows = all.map((row) => ({ ...contentOf(row), is_header: !row.querySelector("td, [role$=cell]") }));
    const last = all.findLast((row, at) => !rows[at].is_header && api.isVisible(row));
    const box = last && listScroller(last);
    const drawn = all.filter((row) => row.parentElement === last?.parentElement && api.textOf(row))
      .reduce((sum, row) => sum + row.offsetHeight, 0);
    if (!to) places = [canvas ? coverOf(canvas) : box, document.scrollingElement].filter(Boolean).map((each) => [each, each.scrollTop]);
    const rowCount = Number(table.ariaRowCount);
    const isOwnBox = box && box !== document.scrollingElement && (table.contains(box) || box.querySelectorAll("table, [role$=grid]").length === 1 && box.innerText.length < 1.2 * table.innerText.length);
    return {
      rows, is_on_canvas: Boolean(canvas), has_moved: hasMoved, row_count: rowCount, column_count: Number(table.ariaColCount),
      is_partial: Boolean(last) && (rowCount > all.length || Boolean(isOwnBox) && drawn < 0.7 * box.scrollHeight),
    };
  };

  // Where the new rows begin. A list that measures its rows shifts them a little as it learns.
  const firstNew = (rows, last, reach) => {
    const distance = (row) => Math.abs(row.y - last.y) + Math.abs(row.x - last.x);
    const near = rows.filter((row) => distance(row) < reach).sort((a, b) => distance(a) - distance(b));
    const same = near.find((row) => api.textOf(row.el) === last.text) ??
      near.find((row) => distance(row) < last.height / 2);
    if (same) return rows.indexOf(same) + 1;
    const after = rows.findIndex((row) => row.y > last.y);
    return after < 0 ? rows.length : after;
  };

  // How many of the new rows are whole. A grid makes its rows in any order and their cells later,
  // so the count stops at a gap, at an empty row, and at one that the next frame changes.
  const countDrawn = async (fresh, found, last) => {
    if (fresh.length && run.waitedInVain < MAX_VAIN_WAITS) await api.nextFrame();
    const unready = fresh.findIndex((row, at) => {
      const above = fresh[at - 1] ?? last;
      const gap = above ? row.y - above.y - above.height : 0;
      const isEmpty = !found[at].text && !row.el.querySelector("img, svg, input");
      const isMissing = gap >= 0.9 * row.height + run.spacing || isEmpty;
      return (isMissing || api.textOf(row.el) !== found[at].text) && run.waitedInVain < MAX_VAIN_WAITS;
    });
    return unready < 0 ? fresh.length : unready;
  };

  // The usual space between rows, which is no sign of a missing one.
  const spacingOf = (rows) => {
    const gaps = rows.slice(1).map((row, at) => row.y - rows[at].y - rows[at].height);
    return Math.max(0, gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? 0);
  };

  const scrollTo = async (scroller, top, wait = api.nextFrame) => {
    scroller.scrollTo({ top, behavior: "instant" });
    await wait();
  };

  // Outside the window a frame is not drawn, and what loads more at a box's end is never seen.
  const showEnd = (scroller) => {
    if (window === top && scroller === document.scrollingElement) return;
    const at = { top: scroller.scrollTop, left: scroller.scrollLeft };
    scroller.scrollIntoView({ block: "end", behavior: "instant" });
    scroller.scrollTo({ ...at, behavior: "instant" });
  };

  // The seconds for which the page has been free to give a row, and gave none.
  const countQuiet = () => {
    const now = performance.now();
    run.quiet += Math.min((now - run.stepped) / 1000, MAX_STEP_SECONDS);
    run.stepped = now;
    return run.quiet;
  };

  // One step. Gives the rows that are new, and `end` once nothing has come for `idle` seconds.
  api.collectRows = async (elements, { token, idle }) => {
    if (run?.token !== token) {
      if (!elements.length) throw new api.Unmet("attached", "no element matches");
      const scroller = listScroller(elements.at(-1));
      const before = scroller.scrollTop;
      showEnd(scroller);
      // A list that grows upwards scrolls to negative offsets.
      scroller.scrollTo({ top: -scroller.scrollHeight, behavior: "instant" });
      const rewound = scroller.scrollTop !== before;
      run = {
        token, scroller, origin: scroller.scrollTop, last: null, waitedInVain: 0, quiet: 0,
        stepped: performance.now(),
      };
      if (rewound) run.stale = elements.map(api.textOf).join();
    }
    const { scroller, last } = run;
    const quiet = countQuiet();
    if (run.stale !== undefined && run.stale === elements.map(api.textOf).join()) {
      // A list that has all its rows does not change on the way back to its top.
      const hasTop = placed(elements, scroller)[0]?.y < run.origin + scroller.clientHeight;
      if (quiet < Math.min(idle / 2, hasTop ? REWIND_SECONDS : Infinity)) return { rows: [], end: false };
    }
    run.stale = undefined;
    if (!scroller.isConnected) throw new api.Refusal("failed", "the list left the page");

    const rows = placed(elements, scroller);
    run.spacing = spacingOf(rows);
    let fresh = last ? rows.slice(firstNew(rows, last, scroller.clientHeight)) : rows;
    let found = fresh.map((row) => contentOf(row.el));
    const ready = await countDrawn(fresh, found, last);
    if (quiet >= idle / 2) {
      if (ready < fresh.length) run.waitedInVain++;
    } else {
      [fresh, found] = [fresh.slice(0, ready), found.slice(0, ready)];
      if (!ready && rows.at(-1)?.y > (last?.y ?? -Infinity)) return { rows: [], end: false };
    }
    if (fresh.length) {
      run.last = { ...fresh.at(-1), text: found.at(-1).text };
      Object.assign(run, { quiet: 0, stepped: performance.now() });
      await scrollTo(scroller, run.last.y);
    } else if (last && quiet > idle / 2) {
      // The last row may be taller than the list, or what loads more may lie below it.
      const below = last.y + last.height;
      if (run.approached !== last) {
        // What loads more may act only as it comes into view, and may never have left it.
        await scrollTo(scroller, scroller.scrollTop - scroller.clientHeight, api.seen);
        showEnd(scroller);
        await scrollTo(scroller, below, api.seen);
        Object.assign(run, { approached: last, quiet: idle / 2, stepped: performance.now() });
        return { rows: [], end: false };
      }
      await scrollTo(scroller, below);
    }
    const isBusy = Boolean(scroller.closest("[aria-busy=true]") ?? scroller.querySelector("[aria-busy=true]"));
    return { rows: found, end: !fresh.length && quiet >= idle && !isBusy };
  };
}
