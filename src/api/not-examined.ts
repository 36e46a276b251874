import { MAX_AGENTS_TO_COMPARE } from '../analysis/rules/lints/specifier.ts';
import { findKeyLimitOverflow } from '../checks/ignored-setting/unknown-keys.ts';
import { findAgent } from '../engine/agent.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import { formatNotExamined } from '../messages/diagnostics.ts';
import { formatInlineCode } from '../util/text.ts';
import type { NotExamined } from '../workspace/types.ts';
import type { Project } from './project.ts';
import { listUnexaminedStartup } from './unexamined-startup.ts';

/** Reports each `Agent(name)` rule whose unknown name was not compared with every agent for a misspelling. */
function findUncomparedAgentRules(policy: CompiledPolicy): NotExamined[] {
  if (policy.agents.length <= MAX_AGENTS_TO_COMPARE + 1) return [];
  const rules = Object.values(policy.indexes).flatMap((index) => index.getToolRules('Agent'));
  return rules
    .filter(({ specifier }) => specifier !== undefined && !findAgent(policy, specifier))
    .map(({ text, span }) => ({
      file: span.file.label,
      reason: `${formatInlineCode(text)} names no agent, and was checked for a misspelling against only ${MAX_AGENTS_TO_COMPARE} agents`,
    }));
}

/** Lists what could change the result, and was skipped by the loader or lies beyond the limit of a check. */
export const listNotExamined = ({ workspace, policy }: Project): NotExamined[] => [
  ...workspace.notExamined.map(formatNotExamined),
  ...listUnexaminedStartup(policy, workspace),
  ...workspace.settings.flatMap(findKeyLimitOverflow),
  ...findUncomparedAgentRules(policy),
];
