import { getElement, queryAll } from './dom.ts';

/** Returns the indexes of the projects that the option `value` matches, the worst first. */
function getMatchingIndexes(options: readonly HTMLOptionElement[], value: string): number[] | undefined {
  const rows = options.find((option) => option.value === value)?.dataset.rows;
  return rows?.split(' ').map(Number);
}

/** Filters and sorts the table's rows and the projects' details together. */
export function enablePortfolioControls(): void {
  const controls = getElement('#project-controls');
  const filters = queryAll<HTMLSelectElement>('select[data-filter]', controls);
  const sort = getElement<HTMLSelectElement>('[name="sort"]', controls);
  const options = queryAll<HTMLOptionElement>('option[data-rows]', controls);
  const rows = queryAll('[data-follows]');
  const details = rows.map((row) => document.getElementById(row.dataset.follows as string) as HTMLElement);

  function applyControls(): void {
    const selections = filters.flatMap(({ value }) => (value ? new Set(getMatchingIndexes(options, value)) : []));
    const isVisible = (index: number) => selections.every((selection) => selection.has(index));
    const order = new Set([...(getMatchingIndexes(options, sort.value) ?? []), ...rows.keys()]);
    for (const index of order) {
      for (const element of [rows[index], details[index]] as HTMLElement[]) {
        // The search owns the `hidden` attribute.
        element.style.display = isVisible(index) ? '' : 'none';
        element.parentElement?.append(element);
      }
    }
    const status = `The filters match ${[...order].filter(isVisible).length} of ${rows.length} projects.`;
    getElement('#filter-status').textContent = selections.length > 0 ? status : '';
  }
  controls.hidden = false;
  controls.addEventListener('input', applyControls);
}
