// The script of the page for one project. The page is readable without it.
import { enableCallTester } from './call-tester.ts';
import { enableCellDetails } from './cell-details.ts';
import { getElement, queryAll } from './dom.ts';
import { enablePage } from './page.ts';
import { loadPagePolicy } from './page-policy.ts';

function enableCopyButton(button: HTMLElement): void {
  const snippet = getElement('#snippet');
  button.hidden = false;
  button.addEventListener('click', async () => {
    try {
      await navigator.clipboard.writeText(snippet.textContent);
      button.textContent = 'Copied';
    } catch {
      getSelection()?.selectAllChildren(snippet);
      button.textContent = 'Selected: now copy it';
    }
  });
}

const pagePolicy = loadPagePolicy(JSON.parse(getElement('#policy').textContent));
queryAll('#copy').forEach(enableCopyButton);
for (const table of queryAll<HTMLTableElement>('[data-mode] table')) enableCellDetails(pagePolicy, table);
enableCallTester(pagePolicy);
enablePage();
