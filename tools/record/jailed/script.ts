import type { Observed, Scenario } from '../scenario.ts';
import {
  createTextReply,
  getBlockTexts,
  type MessagesRequest,
  type Reply,
  type ToolResult,
  toBlocks,
} from './messages.ts';

/** A conversation is identified by its first prompt. */
export const PROMPTS = { main: 'RUN-MAIN', agent: 'RUN-AGENT', nested: 'RUN-NESTED' };
const LAUNCH_ID = 'toolu_launch';

/** The tool result that the model received for one call. */
export interface CallResult {
  id: string;
  text: string;
  isError: boolean;
}

const getCallId = (index: number) => `toolu_call${index}`;

function findCallResult(results: readonly ToolResult[], id: string): CallResult | undefined {
  const result = results.find(({ tool_use_id }) => tool_use_id === id);
  return result && { id, text: getBlockTexts(toBlocks(result.content)).join(''), isError: result.is_error ?? false };
}

/** A mock model that makes one of the scenario's calls in each turn. It has no classifier for auto mode. */
export class Script {
  readonly observed: Observed = {};
  /** Keyed by call index. */
  readonly callResults: (CallResult | undefined)[] = [];
  /** The scenario's agent, which may run in the background, still has calls to make. */
  awaitsAgent: boolean;
  private callCount = 0;
  private launched = false;

  constructor(readonly scenario: Scenario) {
    this.awaitsAgent = Boolean(scenario.agent);
  }

  /** Whether a prompt for the call with `id` is approved. */
  isApproved(id: string): boolean {
    return id === LAUNCH_ID || this.scenario.calls.some(({ approve }, index) => approve && getCallId(index) === id);
  }

  createReply(request: MessagesRequest): Reply {
    const blocks = request.messages.flatMap(({ content }) => toBlocks(content));
    const results = blocks.filter((block) => block.type === 'tool_result');
    const tools = (request.tools ?? []).map(({ name }) => name);
    const texts = getBlockTexts(blocks).map((text) => text.trim());
    switch (texts.find((text) => Object.values(PROMPTS).includes(text))) {
      case PROMPTS.main:
        this.observed.tools ??= tools;
        return this.scenario.agent ? this.createLaunchReply(results) : this.createCallReply(results);
      case PROMPTS.agent:
        this.observed.agentTools ??= tools;
        return this.createCallReply(results);
      case PROMPTS.nested:
        this.observed.nestedTools ??= tools;
        return createTextReply('ok');
      default:
        return createTextReply('ok');
    }
  }

  private createLaunchReply(results: readonly ToolResult[]): Reply {
    if (!this.launched) {
      this.launched = true;
      const input = { subagent_type: this.scenario.agent, description: 'record', prompt: PROMPTS.agent };
      return { type: 'tool_use', id: LAUNCH_ID, name: 'Agent', input };
    }
    const launchResult = findCallResult(results, LAUNCH_ID);
    if (launchResult?.isError) {
      this.observed.agentError = launchResult.text.slice(0, 300);
      this.awaitsAgent = false;
    }
    return createTextReply('done');
  }

  private createCallReply(results: readonly ToolResult[]): Reply {
    if (this.callCount > 0)
      this.callResults[this.callCount - 1] ??= findCallResult(results, getCallId(this.callCount - 1));
    const call = this.scenario.calls[this.callCount];
    if (call) return { type: 'tool_use', id: getCallId(this.callCount++), name: call.tool, input: call.input };
    this.awaitsAgent = false;
    return createTextReply('done');
  }
}
