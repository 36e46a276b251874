import type { Mode } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Location } from '../../syntax/span.ts';

/** A run of Claude Code that the repository starts. */
export interface InvocationReport {
  /** The value for `--invocation`. */
  id: string;
  platform: 'github' | 'gitlab' | 'package-script' | 'devcontainer';
  kind: 'action' | 'base-action' | 'command';
  location: Location;
  /** The mode that it starts in. */
  mode: Mode;
  /** The events that start it, the most exposed first, or the name of the script. */
  triggers: string[];
  /** A trigger carries text that a person without write access can write. */
  untrustedInput: boolean;
  /** Who can start it. `listed` is writers and named accounts, and `bots` is any GitHub App. */
  startedBy: 'local' | 'writers' | 'listed' | 'unknown' | 'bots' | 'anyone';
  /** Its GitHub token. `permissions` is absent if the files do not state them; the scope `all` is every scope. */
  token?: { kind: 'workflow' | 'app' | 'custom'; permissions?: Record<string, string> };
  /** Nobody can answer a prompt, so `ask` is `deny`. */
  unattended: boolean;
  /** The known arguments that Claude Code receives, including those that the action adds. */
  args: string[];
  /** False if `notExamined` lists something that could change its verdicts. */
  complete: boolean;
  /** The most permissive verdict for each of `Report.abilities`, by id. */
  verdicts: Record<string, Verdict>;
  /** The ids of the hazards that it is allowed. */
  allowedHazards: string[];
  risks: ('any-command' | 'send-secrets' | 'push')[];
}
