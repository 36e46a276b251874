export const queryAll = <Match extends Element = HTMLElement>(
  selector: string,
  root: ParentNode = document,
): Match[] => [...root.querySelectorAll<Match>(selector)];

/** Returns an element that the templates always render. */
export function getElement<Match extends Element = HTMLElement>(selector: string, root: ParentNode = document): Match {
  const element = root.querySelector<Match>(selector);
  if (!element) throw new Error(`no element matches ${selector}`);
  return element;
}

/** Returns the nearest element at or above the target of `event` that matches `selector`. */
export const findEventTarget = <Match extends Element = HTMLElement>({ target }: Event, selector: string) =>
  target instanceof Element ? target.closest<Match>(selector) : null;

/** Opens each closed `<details>` whose body contains `node`, and returns them. */
export function openAncestors(node: Node): HTMLDetailsElement[] {
  const opened: HTMLDetailsElement[] = [];
  for (let child = node; child.parentElement; child = child.parentElement) {
    const parent = child.parentElement;
    if (parent instanceof HTMLDetailsElement && !parent.open && child.nodeName !== 'SUMMARY') opened.push(parent);
  }
  for (const details of opened) details.open = true;
  return opened;
}
