import { evaluateMainAgentAccess, isAllowed } from '../analysis/agents/witness.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import { formatList } from '../util/text.ts';
import type { Check } from './check.ts';

const createExampleFiles = (defaultMode: string) => ({ '~/.claude/settings.json': { permissions: { defaultMode } } });

export const bypassModeCheck: Check<{ 'start-mode': { allowedHazards: readonly Hazard[] } }> = {
  meta: {
    id: 'bypass-mode',
    title: 'Starts in bypassPermissions',
    severityRange: ['high', 'high'],
    threat: 'Every call that no deny or ask rule stops runs at once, without a prompt or the classifier.',
    remediation:
      'Set `defaultMode` to `default`, `acceptEdits` or `auto`. In a throwaway container, pass ' +
      '`--permission-mode bypassPermissions` for that one run.',
    example: { bad: createExampleFiles('bypassPermissions'), good: createExampleFiles('acceptEdits') },
  },
  messages: {
    'start-mode': {
      summary: () =>
        'Claude Code starts in bypassPermissions, where every call that no rule stops runs without a prompt.',
      note({ allowedHazards }) {
        if (allowedHazards.length === 0) return 'Every call that no rule matches runs without a prompt.';
        const titles = allowedHazards.map(({ title }) => title);
        return `Without a prompt, an agent can ${formatList(titles, { maxCount: 4 })}.`;
      },
    },
  },
  run({ policy, hazards }) {
    const { interactive: mode, span } = policy.startMode;
    if (mode !== 'bypassPermissions') return [];
    const evaluateHazard = ({ calls }: Hazard) => evaluateMainAgentAccess(policy, mode, calls);
    const allowedHazards = hazards.filter((hazard) => isAllowed(evaluateHazard(hazard)));
    const witness = allowedHazards[0] && evaluateHazard(allowedHazards[0]);
    return [{ messageId: 'start-mode', subject: 'defaultMode', severity: 'high', span, witness, allowedHazards }];
  },
};
