import answerTemplate from '../../templates/html/call-answer.hbs';
import resultTemplate from '../../templates/html/call-result.hbs';
import { HTML_HELPERS } from '../report/html/template-helpers.ts';
import { AuditError } from '../util/error.ts';
import { buildAnswerView, type CallResult, createCallEvaluator, parseTesterInput } from './call-answers.ts';
import { enableCellNavigation } from './cell-navigation.ts';
import { findEventTarget, getElement, queryAll } from './dom.ts';
import type { PagePolicy } from './page-policy.ts';

function renderResult(page: PagePolicy, output: HTMLElement, result: CallResult): void {
  output.innerHTML = resultTemplate(result, { helpers: HTML_HELPERS });
  const table = getElement('tbody', output);
  const buttons = queryAll('button', table);
  function selectCell(index: number): void {
    for (const button of buttons) button.ariaPressed = String(button === buttons[index]);
    const view = buildAnswerView(page, result, Math.floor(index / page.modes.length), index % page.modes.length);
    getElement('.answer', output).innerHTML = answerTemplate(view, { helpers: HTML_HELPERS });
  }
  enableCellNavigation(getElement('table', output));
  table.addEventListener('click', (event) => {
    const button = findEventTarget(event, 'button');
    if (button) selectCell(buttons.indexOf(button));
  });
  const selectedMode = document.querySelector<HTMLInputElement>('[name="mode"]:checked')?.value;
  selectCell(Math.max(0, (page.modes as readonly unknown[]).indexOf(selectedMode)));
}

/** Evaluates the call as it is typed. The call is not stored in the URL, because it can contain a credential. */
export function enableCallTester(page: PagePolicy): void {
  const field = getElement<HTMLTextAreaElement>('#call');
  const toolField = getElement<HTMLSelectElement>('#call-tool');
  const output = getElement('#call-result');
  const evaluateCall = createCallEvaluator(page);

  function updateResult(): void {
    output.replaceChildren();
    if (field.value.trim() === '') return;
    try {
      renderResult(page, output, evaluateCall(parseTesterInput(field.value, toolField.value)));
    } catch (error) {
      if (!(error instanceof AuditError)) throw error;
      output.innerHTML = `<p class="caveat" role="alert">No answer: ${HTML_HELPERS.prose(error.message)}</p>`;
    }
  }
  getElement('#call-form').hidden = false;
  for (const control of [field, toolField]) control.addEventListener('input', updateResult);
  field.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) event.preventDefault();
  });
  getElement('#call-examples').addEventListener('click', (event) => {
    const example = findEventTarget(event, 'button');
    if (!example) return;
    [field.value, toolField.value] = [example.textContent, ''];
    updateResult();
  });
}
