// The controls with `data-url-state` are stored in the query string, so that a link, a reload and Back all keep them.
import { ignoreErrors } from '../util/error.ts';
import { findEventTarget, queryAll } from './dom.ts';

type Control = HTMLInputElement | HTMLSelectElement;

const CONTROL_SELECTOR = '[data-url-state]';

const getValue = (control: Control): string =>
  control instanceof HTMLInputElement && control.type === 'checkbox' ? String(control.checked) : control.value;

/** A radio button has none, so that a chosen mode stays in the link even if it is the start mode. */
function getDefaultValue(control: Control): string | undefined {
  if (control instanceof HTMLSelectElement) return control.options[0]?.value;
  if (control.type === 'radio') return undefined;
  return control.type === 'checkbox' ? String(control.defaultChecked) : control.defaultValue;
}

function saveControl(control: Control): void {
  const url = new URL(location.href);
  if (getValue(control) === getDefaultValue(control)) url.searchParams.delete(control.name);
  else url.searchParams.set(control.name, getValue(control));
  // It throws in a sandboxed frame.
  ignoreErrors(() => history.replaceState(null, '', url));
}

/** Returns whether `control` changed. */
function restoreControl(control: Control, value: string | undefined): boolean {
  if (control instanceof HTMLInputElement && ['radio', 'checkbox'].includes(control.type)) {
    const wasChecked = control.checked;
    if (control.type === 'checkbox') control.checked = value === 'true';
    else if (value === undefined ? control.defaultChecked : value === control.value) control.checked = true;
    return control.checked !== wasChecked;
  }
  const previousValue = control.value;
  control.value = value ?? '';
  return control.value !== previousValue;
}

/** Restores the controls now and after each history traversal. A control that changes gets an `input` event. */
export function enableUrlState(): void {
  const controls = queryAll<Control>(CONTROL_SELECTOR);
  function restoreControls(): void {
    const parameters = new URLSearchParams(location.search);
    const changed = controls.filter((each) => restoreControl(each, parameters.get(each.name) ?? getDefaultValue(each)));
    for (const control of changed) control.dispatchEvent(new CustomEvent('input', { bubbles: true }));
  }
  // Browsers restore form values too, with no event, and Firefox does so before this script runs.
  for (const control of controls) {
    control.autocomplete = 'off';
    restoreControl(control, getDefaultValue(control));
  }
  addEventListener('input', (event) => {
    const control = findEventTarget<Control>(event, CONTROL_SELECTOR);
    if (control && !(event instanceof CustomEvent)) saveControl(control);
  });
  addEventListener('popstate', restoreControls);
  addEventListener('pageshow', restoreControls);
  restoreControls();
}
