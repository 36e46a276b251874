import { ignoreErrors } from '../util/error.ts';
import { findEventTarget, openAncestors, queryAll } from './dom.ts';

/** An element with this class is displayed even if a filter excludes it. */
const LINKED_CLASS = 'linked';

function clearLinkedElements(): void {
  for (const element of queryAll(`.${LINKED_CLASS}`)) element.classList.remove(LINKED_CLASS);
}

function showLinkTarget(): void {
  const target = document.getElementById(ignoreErrors(() => decodeURIComponent(location.hash.slice(1))) ?? '');
  clearLinkedElements();
  // A restored scroll offset is wrong, because it depends on which `<details>` were open.
  history.scrollRestoration = target ? 'manual' : 'auto';
  if (!target) return;
  for (const popover of queryAll(':popover-open')) popover.hidePopover();
  for (let element: Element | null = target; element; element = element.parentElement)
    element.classList.add(LINKED_CLASS);
  const details = target.matches('article') ? target.querySelector('details') : target;
  if (details instanceof HTMLDetailsElement) details.open = true;
  openAncestors(target);
  target.scrollIntoView();
}

/** Opens the target of the URL's fragment and scrolls to it. It stays visible until a filter changes. */
export function enableLinkTargets(): void {
  addEventListener('input', (event) => findEventTarget(event, '[data-filter]') && clearLinkedElements());
  // A link to the current fragment fires no `hashchange`.
  addEventListener('click', (event) => {
    if (findEventTarget<HTMLAnchorElement>(event, 'a')?.hash === location.hash) showLinkTarget();
  });
  addEventListener('hashchange', showLinkTarget);
  addEventListener('pageshow', showLinkTarget);
}
