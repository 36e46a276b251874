import { isAllowed } from '../analysis/agents/witness.ts';
import { findInvocationRisks, getInvocationMode, type InvocationRisk } from '../analysis/invocations/risks.ts';
import { ACTOR_PHRASES, formatToken, RISK_PHRASES } from '../messages/invocations.ts';
import { getLaunchSources, skipsCustomizations } from '../resolve/launch.ts';
import { formatCall } from '../syntax/call.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { InvocationSession } from '../workspace/invocations/types.ts';
import { compareActors, type Trigger, type UnknownValue } from '../workspace/invocations/types.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import { createExampleWorkflow } from './shared/example-workflow.ts';

interface Exposure {
  session: InvocationSession;
  trigger: Trigger;
}

interface Messages {
  capability: Exposure & { risks: [InvocationRisk, ...InvocationRisk[]] };
  checkout: Exposure;
  'unknown-flags': Exposure;
}

const formatId = ({ session }: Exposure) => formatInlineCode(session.invocation.id);

const formatTrigger = ({ trigger }: Exposure) =>
  `${formatInlineCode(trigger.event)} carries text from outsiders, and ${ACTOR_PHRASES[trigger.actors]} can start the run.`;

const formatRisks = (risks: readonly InvocationRisk[]) => formatList(risks.map(({ code }) => RISK_PHRASES[code]));

/** Returns the steps from the trigger to the witness. */
function formatChain(item: Messages['capability']): string {
  const { session, risks } = item;
  const { mode, call, decision } = risks[0].witness;
  const { token } = session.invocation;
  const { rule } = decision.reason;
  const start =
    mode === getInvocationMode(session)
      ? `It starts in ${mode} mode`
      : `It asks for ${mode} mode, which only ${formatInlineCode(session.policy.startMode.override ?? '')} holds off`;
  const approver = rule ? formatInlineCode(rule.text) : decision.verdict === 'allow' ? 'that mode' : 'the classifier';
  const verb = decision.verdict === 'allow' ? 'allows' : 'alone judges';
  return `${formatTrigger(item)} ${start}${token ? `, with ${formatToken(token)}` : ''}. Then ${approver} ${verb} ${formatInlineCode(formatCall(call))}.`;
}

/** GitHub restricts the characters of a number, an id and a repository's name. */
const canHoldFlags = ({ code, value }: UnknownValue): boolean =>
  code === 'value' && value.replace(/\$\{\{\s*github\.[\w.]*(?:number|repository|sha|id)\s*\}\}/g, '').includes('$');

function checkSession(session: InvocationSession, { hazards }: CheckContext): OccurrenceOf<Messages>[] {
  const { invocation, workspace, policy } = session;
  const trigger = invocation.triggers.find(({ hasOutsiderText }) => hasOutsiderText);
  if (!trigger) return [];
  const isOpen = compareActors(trigger.actors, 'unknown') > 0;
  const common = { session, trigger, groupKey: invocation.id, related: [trigger.span] };
  const { flags } = workspace.launch;
  const loadsHooks = getLaunchSources(flags).includes('project') && !skipsCustomizations(flags);
  const checkouts: OccurrenceOf<Messages>[] =
    invocation.outsiderCheckout && loadsHooks
      ? [
          {
            ...common,
            messageId: 'checkout',
            subject: `${invocation.id} checkout`,
            severity: isOpen ? 'high' : 'medium',
            span: invocation.outsiderCheckout,
          },
        ]
      : [];

  // A person with write access who starts a run means it to push.
  const [worst, ...others] = findInvocationRisks(session, hazards)
    .filter(({ code }) => code !== 'push' || compareActors(trigger.actors, 'listed') > 0)
    .sort((a, b) => Number(isAllowed(b.witness)) - Number(isAllowed(a.witness)));
  const subject = invocation.id;
  if (!worst) {
    const unknown = isOpen && invocation.unknowns.find(canHoldFlags);
    if (!unknown) return checkouts;
    return [...checkouts, { ...common, messageId: 'unknown-flags', subject, severity: 'medium', span: unknown.span }];
  }
  const { witness } = worst;
  const cause = witness.decision.reason.rule?.span ?? policy.startMode.span;
  return [
    ...checkouts,
    {
      ...common,
      messageId: 'capability',
      subject,
      severity: isOpen && isAllowed(witness) ? 'high' : 'medium',
      span: cause?.file.label === invocation.span.file.label ? cause : invocation.span,
      witness,
      risks: [worst, ...others],
      affectedValues: [worst, ...others].map(({ code }) => code),
    },
  ];
}

const createExampleFiles = (tools: string) =>
  createExampleWorkflow([
    `github_token: \${{ github.token }}`,
    'allowed_non_write_users: "*"',
    `claude_args: --allowedTools "${tools}"`,
  ]);

export const untrustedTriggerCheck: Check<Messages> = {
  meta: {
    id: 'untrusted-trigger',
    title: "Outsiders' text reaches a powerful CI run",
    severityRange: ['medium', 'high'],
    isWitnessInNote: true,
    threat:
      'An issue, a comment or a pull request can give orders to the run that reads it. Nobody watches that run, and it ' +
      'holds an API key and a token. It is high if anyone can start the run, and medium if a person with write access ' +
      'must, or if only the classifier stands in the way.',
    remediation:
      'Allow only the commands that the task needs, as in `--allowedTools "Bash(gh issue view:*)"`, give the token no ' +
      '`contents: write`, or let only people with write access start the run.',
    example: { bad: createExampleFiles('Bash'), good: createExampleFiles('Bash(gh issue view:*)') },
  },
  messages: {
    capability: {
      summary: ([item]) => `Text from outsiders reaches ${formatId(item)}, which can ${formatRisks(item.risks)}.`,
      note: formatChain,
    },
    checkout: {
      summary: ([item]) => `${formatId(item)} starts Claude Code in a checkout of an outsider's pull request.`,
      note: (item) =>
        `${formatTrigger(item)} The hooks in the pull request's \`.claude\` directory then run with the job's secrets.`,
      remediation: () => 'Check out the base branch, or pass `--setting-sources user`.',
    },
    'unknown-flags': {
      summary: ([item]) => `Text from outsiders reaches ${formatId(item)}, whose permissions are set at run time.`,
      note: (item) => `${formatTrigger(item)} This value could allow any command.`,
      remediation: () => 'Write the flags in the workflow, so that they can be reviewed.',
    },
  },
  run: (context) => (context.workspace.invocations ?? []).flatMap((session) => checkSession(session, context)),
};
