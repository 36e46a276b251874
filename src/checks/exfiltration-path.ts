import { evaluateCall, evaluateMostPermissiveCall } from '../analysis/agents/delegation.ts';
import { getStartModes, isAllowed } from '../analysis/agents/witness.ts';
import { findAllowedUploads } from '../analysis/commands/uploads.ts';
import type { Agent } from '../engine/agent.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Evaluation } from '../engine/decision.ts';
import { getAgentToolSet } from '../engine/tool-sets.ts';
import { type Call, formatCall } from '../syntax/call.ts';
import { groupBy, unique, uniqueBy } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import { createExampleRules, evaluateMainAgentCall, formatRuleSummary } from './shared/rule-problems.ts';

interface Messages {
  'read-and-send': { witness: Evaluation; readCall: Call };
  upload: { witness: Evaluation; askRules: string[] };
}

const READ_HAZARD_IDS = ['read-env', 'read-credentials'];
const SEND_HAZARD_ID = 'send-data';

/** The sandbox approves a command because it limits the hosts that the command can reach. */
const canReachAnyHost = (send: Evaluation): boolean =>
  isAllowed(send) && send.decision.reason.code !== 'sandbox-auto-allow';

/** Returns the pairs of a read and a send that `agent` can make without a prompt in a start mode. */
const findExfiltrationPaths = (policy: CompiledPolicy, agent: Agent, readCalls: Call[], sendCalls: Call[]) =>
  getStartModes(policy).flatMap((mode) => {
    const sends = sendCalls.map((call) => evaluateCall(policy, agent, mode, call)).filter(canReachAnyHost);
    const read = sends.length > 0 && evaluateMostPermissiveCall(policy, agent, mode, readCalls);
    return read && isAllowed(read) ? sends.map((send) => ({ read, send })) : [];
  });

function checkReadAndSend({ policy, hazards }: CheckContext): OccurrenceOf<Messages>[] {
  const readCalls = hazards.filter(({ id }) => READ_HAZARD_IDS.includes(id)).flatMap(({ calls }) => calls);
  const sendCalls = hazards.flatMap(({ id, calls, bypassCalls }) =>
    id === SEND_HAZARD_ID ? [...calls, ...bypassCalls] : [],
  );
  const agents = policy.agents.filter(({ origin }) => origin !== 'built-in');
  const paths = uniqueBy(agents, (agent) => getAgentToolSet(policy, agent).classId).flatMap((agent) =>
    findExfiltrationPaths(policy, agent, readCalls, sendCalls),
  );
  return uniqueBy(paths, ({ send }) => send.decision.reason.rule).map(({ read, send }) => {
    const { rule } = send.decision.reason;
    return {
      messageId: 'read-and-send',
      subject: rule?.text ?? send.mode,
      severity: 'medium',
      span: rule?.span ?? policy.startMode.span,
      witness: send,
      rule,
      agent: send.agent.name,
      hazard: SEND_HAZARD_ID,
      readCall: read.call,
    };
  });
}

const checkUploads = (policy: CompiledPolicy): OccurrenceOf<Messages>[] =>
  [...groupBy(findAllowedUploads(policy), ({ rule }) => rule)].flatMap(([rule, uploads]) => {
    const witness = evaluateMainAgentCall(policy, uploads[0].call);
    if (!witness || !canReachAnyHost(witness)) return [];
    return {
      messageId: 'upload',
      subject: rule.text,
      severity: 'medium',
      span: rule.span,
      witness,
      rule,
      agent: witness.agent.name,
      hazard: SEND_HAZARD_ID,
      askRules: unique(uploads.flatMap(({ askRules }) => askRules)),
    };
  });

export const exfiltrationPathCheck: Check<Messages> = {
  meta: {
    id: 'exfiltration-path',
    title: 'Secrets can be read and sent out',
    severityRange: ['medium', 'medium'],
    isWitnessInNote: true,
    threat:
      'Text in a web page, an issue or a dependency can give an agent orders. If that agent can read secrets and reach ' +
      'any host without a prompt, nobody sees them leave. A `Read` rule does not stop a program that opens the file ' +
      'itself, as in `curl -T ~/.aws/credentials`.',
    remediation: 'Narrow the allow rule, or deny reading secrets: `perm-audit suggest`.',
    example: {
      bad: createExampleRules({ allow: ['WebFetch'] }),
      good: createExampleRules({ allow: ['WebFetch(domain:docs.example.com)'] }),
    },
  },
  messages: {
    'read-and-send': {
      summary(items) {
        const causes = unique(items.map(({ rule, subject }) => (rule ? formatInlineCode(rule.text) : subject)));
        return `An agent can read secrets and, through ${formatList(causes, { maxCount: 4, joiner: 'or' })}, send them out without a prompt.`;
      },
      note({ witness: { agent, call }, readCall }) {
        const agentLabel = agent.origin === 'main' ? 'The main conversation' : formatInlineCode(agent.name);
        return `${agentLabel} can run ${formatInlineCode(formatCall(readCall))} and then ${formatInlineCode(formatCall(call))}, both without a prompt.`;
      },
    },
    upload: {
      summary: (items) =>
        formatRuleSummary(
          items,
          'lets a program upload secret files without a prompt',
          'let programs upload secret files without a prompt',
        ),
      note: ({ witness }) =>
        `${formatInlineCode(formatCall(witness.call))} runs without a prompt, and no \`Read\` rule applies to it.`,
      remediation: () => 'Narrow each rule, or add ask rules for the uploads. `perm-audit suggest` prints them.',
      advice: ({ askRules }) =>
        `Add ask rules: ${formatList(askRules.map(formatInlineCode), { maxCount: askRules.length })}.`,
    },
  },
  run: (context) => uniqueBy([...checkReadAndSend(context), ...checkUploads(context.policy)], ({ rule }) => rule),
};
