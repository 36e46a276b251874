import { evaluateMainAgentAccess, isAllowed } from '../../analysis/agents/witness.ts';
import { BASIC_CAPABILITIES } from '../../analysis/hazards/capabilities.ts';
import { getDecisiveCalls } from '../../analysis/hazards/coverage.ts';
import { findInvocationRisks, getInvocationMode } from '../../analysis/invocations/risks.ts';
import type { Call } from '../../syntax/call.ts';
import { getLocation } from '../../syntax/span.ts';
import { getActors } from '../../workspace/invocations/types.ts';
import type { ReportContext } from '../redaction.ts';
import type { ReportDetail } from './detail.ts';
import type { InvocationReport } from './invocation-types.ts';

export const serializeInvocations = ({ workspace, hazards }: ReportContext, detail: ReportDetail): InvocationReport[] =>
  (workspace.invocations ?? []).map((session) => {
    const { policy, invocation } = session;
    const { id, platform, kind, span, triggers, token, args } = invocation;
    const mode = getInvocationMode(session);
    const evaluateCalls = (calls: readonly Call[]) => evaluateMainAgentAccess(policy, mode, calls);
    return {
      id,
      platform,
      kind,
      location: getLocation(span),
      mode,
      triggers: triggers.map(({ event }) => event),
      untrustedInput: triggers.some(({ hasOutsiderText }) => hasOutsiderText),
      startedBy: getActors(invocation),
      token: token && { kind: token.kind, permissions: token.permissions },
      unattended: policy.settings.isUnattended,
      args: args.map(({ value }) => value),
      complete: session.workspace.notExamined.length === 0,
      verdicts: Object.fromEntries(
        BASIC_CAPABILITIES.map((capability) => [capability.id, evaluateCalls(capability.calls).decision.verdict]),
      ),
      allowedHazards: (detail === 'full' ? hazards : []).flatMap((hazard) =>
        isAllowed(evaluateCalls(getDecisiveCalls(policy, hazard))) ? hazard.id : [],
      ),
      risks: findInvocationRisks(session, hazards, mode).flatMap(({ code, witness }) =>
        isAllowed(witness) ? code : [],
      ),
    };
  });
