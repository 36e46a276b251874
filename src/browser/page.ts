import { enableLinkTargets } from './link-target.ts';
import { enablePrintLayout } from './print.ts';
import { enableSearch } from './search.ts';
import { enableUrlState } from './url-state.ts';

/** Enables what every page has. Call it last, so that every `input` listener sees the state that the URL restores. */
export function enablePage(): void {
  enableSearch();
  enablePrintLayout();
  enableUrlState();
  enableLinkTargets();
}
