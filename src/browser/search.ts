import { memoize } from '../util/cache.ts';
import { escapeRegExp } from '../util/text.ts';
import { getElement, openAncestors, queryAll } from './dom.ts';

/** Only this many entries are opened and highlighted, because a one-letter query matches thousands. */
const MAX_OPENED_ENTRIES = 50;

function listTextNodes(root: Element): Text[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes: Text[] = [];
  while (walker.nextNode()) nodes.push(walker.currentNode as Text);
  return nodes;
}

/** Returns a range for each match of `pattern` in the text of `root`. A match can span several elements. */
function findTextRanges(root: Element, pattern: RegExp): Range[] {
  const nodes = listTextNodes(root);
  let [nodeIndex, nodeStart] = [0, 0];
  function getPosition(offset: number): [Text, number] {
    while (offset >= nodeStart + (nodes[nodeIndex] as Text).length) nodeStart += (nodes[nodeIndex++] as Text).length;
    return [nodes[nodeIndex] as Text, offset - nodeStart];
  }
  return [...root.textContent.matchAll(pattern)].map(({ index, 0: text }) => {
    const range = new Range();
    range.setStart(...getPosition(index));
    const [lastNode, lastOffset] = getPosition(index + text.length - 1);
    range.setEnd(lastNode, lastOffset + 1);
    return range;
  });
}

/** Filters the `data-entry` elements by the search field, and opens and highlights the matches. */
export function enableSearch(): void {
  const field = getElement<HTMLInputElement>('[type="search"]');
  const status = getElement('#search-status');
  const entries = queryAll('[data-entry]');
  const groups = queryAll('[data-entry-group]');
  const followers = queryAll('[data-follows]');
  const getText = memoize((entry: Element) => entry.textContent);
  let openedDetails: HTMLDetailsElement[] = [];

  function applySearch(): void {
    const query = field.value.trim();
    const pattern = new RegExp(escapeRegExp(query).replace(/\s+/g, '\\s+'), 'gi');
    for (const details of openedDetails) details.open = false;
    for (const entry of entries) entry.hidden = query !== '' && getText(entry).search(pattern) < 0;
    for (const group of groups) group.hidden = query !== '' && !group.querySelector('[data-entry]:not([hidden])');
    for (const row of followers) row.hidden = document.getElementById(row.dataset.follows as string)?.hidden ?? false;
    const matches = query ? entries.filter(({ hidden }) => !hidden) : [];
    const ranges = matches.slice(0, MAX_OPENED_ENTRIES).flatMap((entry) => findTextRanges(entry, pattern));
    openedDetails = ranges.flatMap(({ startContainer }) => openAncestors(startContainer));
    CSS.highlights?.set(
      'search',
      ranges.reduce((highlight, range) => highlight.add(range), new Highlight()),
    );
    const noun = matches.length === 1 ? 'entry contains' : 'entries contain';
    status.textContent = query && `${matches.length || 'No'} ${noun} “${query}”. Clear the search to see everything.`;
  }
  field.hidden = false;
  field.addEventListener('input', applySearch);
}
