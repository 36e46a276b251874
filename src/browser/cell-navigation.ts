import { getOwnValue } from '../util/collections.ts';
import { findEventTarget, queryAll } from './dom.ts';

const OFFSETS_BY_KEY: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Makes the cells of `table` a single tab stop, with arrow-key navigation. */
export function enableCellNavigation(table: HTMLElement): void {
  for (const button of queryAll('td button', table).slice(1)) button.tabIndex = -1;
  table.addEventListener('keydown', (event) => {
    const cell = findEventTarget<HTMLTableCellElement>(event, 'td');
    const offsets = getOwnValue(OFFSETS_BY_KEY, event.key);
    // Alt with an arrow key is Back or Forward.
    if (!cell || !offsets || event.altKey) return;
    event.preventDefault();
    const rows = queryAll<HTMLTableRowElement>('tbody tr:not(.part)', table).filter((row) => row.checkVisibility());
    const row = rows[rows.indexOf(cell.parentElement as HTMLTableRowElement) + offsets[0]];
    row?.cells[cell.cellIndex + offsets[1]]?.querySelector('button')?.focus();
  });
}
