import headerTemplate from '../../templates/html/cell-header.hbs';
import modeCausesTemplate from '../../templates/html/mode-causes.hbs';
import toolCausesTemplate from '../../templates/html/tool-causes.hbs';
import { type Agent, findAgent } from '../engine/agent.ts';
import { getAgentMode, type Mode } from '../engine/modes.ts';
import { HTML_HELPERS } from '../report/html/template-helpers.ts';
import { buildAgentCausesView } from './agent-causes.ts';
import { enableCellNavigation } from './cell-navigation.ts';
import { findEventTarget, getElement, queryAll } from './dom.ts';
import type { PagePolicy } from './page-policy.ts';

/** Fills a `data-tool` element. With `data-chain`, it is about the last of those delegates of `agents`. */
function renderCauses(page: PagePolicy, container: HTMLElement, agents: Agent[], mode: Mode): void {
  const { tool = '', chain = '[]' } = container.dataset;
  const delegates = (JSON.parse(chain) as string[]).flatMap((name) => findAgent(page.policy, name) ?? []);
  const parents = [...agents.slice(0, 1), ...delegates].slice(0, -1);
  const parentMode = parents.reduce((inherited, agent) => getAgentMode(page.policy, agent, inherited), mode);
  const view = buildAgentCausesView(page, parents.length > 0 ? delegates.slice(-1) : agents, parentMode, tool);
  getElement('.mode-causes', container).innerHTML = modeCausesTemplate(view, { helpers: HTML_HELPERS });
  getElement('.tool-causes', container).innerHTML = toolCausesTemplate(view, { helpers: HTML_HELPERS });
}

/** Many cells share one popover, so the parts that depend on the row and the column are set from `button`. */
function fillPopover(page: PagePolicy, table: HTMLTableElement, button: HTMLButtonElement): void {
  const cell = button.parentElement as HTMLTableCellElement;
  const rowHeading = getElement('th', cell.parentElement as HTMLElement);
  const columnHeading = table.rows[0]?.cells[cell.cellIndex] as HTMLElement;
  const mode = table.closest<HTMLElement>('[data-mode]')?.dataset.mode as Mode;
  const popover = button.popoverTargetElement as HTMLElement;
  const question = `Can ${columnHeading.title} ${getElement('span', rowHeading).textContent} in ${mode} mode?`;
  const header = headerTemplate({ id: popover.id, question, threat: rowHeading.title }, { helpers: HTML_HELPERS });
  popover.querySelector('header')?.remove();
  popover.insertAdjacentHTML('afterbegin', header);
  Object.assign(popover, { role: 'dialog', ariaLabel: question });
  const hrefs = new Set(queryAll('a', columnHeading).map((link) => link.getAttribute('href')));
  const agents = [...page.agents].flatMap(([agent, { id }]) => (hrefs.has(`#${id}`) ? agent : []));
  for (const container of queryAll('[data-tool]', popover)) renderCauses(page, container, agents, mode);
}

export function enableCellDetails(page: PagePolicy, table: HTMLTableElement): void {
  enableCellNavigation(table);
  table.addEventListener('click', (event) => {
    const button = findEventTarget<HTMLButtonElement>(event, 'td button');
    if (button) fillPopover(page, table, button);
  });
}
