import { queryAll } from './dom.ts';

/** The number of columns, besides the row headings, that fit the width of A4 or Letter paper. */
const MAX_COLUMNS_PER_TABLE = 7;

/** Returns a copy of `table` with its row headings, and the other columns from `start` up to `end`. */
function copyColumns(table: HTMLTableElement, start: number, end: number): HTMLTableElement {
  const copy = table.cloneNode(true) as HTMLTableElement;
  for (const row of copy.rows) {
    const [heading, ...cells] = row.cells;
    if (heading && heading.colSpan > 1) heading.colSpan = Math.min(end, heading.colSpan - 1) - start + 1;
    for (const cell of [...cells.slice(0, start), ...cells.slice(end)]) cell.remove();
  }
  copy.classList.add('print-only');
  return copy;
}

function splitTable(table: HTMLTableElement): void {
  const columnCount = (table.rows[0]?.cells.length ?? 0) - 1;
  const tableCount = Math.ceil(columnCount / MAX_COLUMNS_PER_TABLE);
  if (tableCount < 2) return;
  const getStart = (index: number) => Math.ceil((index * columnCount) / tableCount);
  table.after(...Array.from({ length: tableCount }, (_, i) => copyColumns(table, getStart(i), getStart(i + 1))));
}

function removeCopies(): void {
  for (const copy of queryAll('table.print-only')) copy.remove();
}

/** Prints a table that is wider than the paper as several tables, each with the row and column headings. */
export function enablePrintLayout(): void {
  addEventListener('beforeprint', () => {
    removeCopies();
    queryAll<HTMLTableElement>('.scroll > table')
      .filter((table) => table.checkVisibility())
      .forEach(splitTable);
  });
  addEventListener('afterprint', removeCopies);
}
