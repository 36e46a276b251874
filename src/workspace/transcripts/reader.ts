import { MAIN_AGENT_NAME } from '../../engine/agent.ts';
import { type ProjectEnvironment, toAbsolutePath } from '../../engine/environment.ts';
import { type Mode, parseMode } from '../../engine/modes.ts';
import type { Host } from '../../host/host.ts';
import { readSourceFile, wrapReadError } from '../../host/read.ts';
import { type Call, getCallSubject } from '../../syntax/call.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { getOrCompute } from '../../util/cache.ts';
import { getPathWithin, isWithinAny } from '../../util/paths.ts';
import { escapeRegExp } from '../../util/text.ts';
import type { TranscriptFile } from './files.ts';
import { readLines } from './lines.ts';
import {
  asObject,
  asString,
  type CallResult,
  type JsonObject,
  listContentBlocks,
  parseObject,
  readCall,
  readResult,
} from './records.ts';

export interface RecordedCall {
  call: Call;
  agent: string;
  /** The main conversation's mode. Absent before Claude Code 2.1.15. */
  mode?: Mode;
  /** Milliseconds since the epoch. */
  time?: number;
  version?: string;
  result?: CallResult;
  /** It reads or writes the session's own plan, which Claude Code approves in every mode. */
  isPlanAccess?: boolean;
}

export interface ReaderOptions {
  /** A call counts only if its `cwd` is in one of these. Without them, every call counts. */
  directories?: readonly string[];
  onCall(recorded: RecordedCall): void;
  onBytesRead(byteCount: number): void;
}

/** The state that a conversation shares with its subagents. */
interface Session {
  /** Rewrites the paths of the session's checkout. It is set by the first record that has a `cwd`. */
  mapSubject?: (subject: string) => string;
  modeChanges: { time: number; mode: Mode }[];
  latestTime: number;
}

/** Only a line with one of these can contain a call, a result or a mode. */
const MARKERS = ['tool_use', 'permissionMode'].map((text) => Buffer.from(text));
const [OPENING_BRACE, CLOSING_BRACE] = Buffer.from('{}');
const SUBAGENT_PATH = /\/subagents\/.*$/;
const HOME_DIRECTORY = /^(?:\/[a-z](?=\/))?\/(?:Users|home)\/[^/]+/;
const PLAN_PATH = /[\\/]plans[\\/]([\w-]{1,200}?)(?:-agent-[\w-]{1,200})?\.md$/;
const DEFAULT_SUBAGENT = 'general-purpose';
/** The calls that wait for their result. Beyond this number, the oldest is reported without one. */
const MAX_PENDING_CALLS = 2000;

/** Returns a function that maps the checkout `startDirectory`, and its home directory, to those of `environment`. */
function createSubjectMapper({ cwd, home }: ProjectEnvironment, startDirectory: string): (subject: string) => string {
  if (startDirectory === '/' || getPathWithin(cwd, startDirectory) !== undefined) return (subject) => subject;
  const directories = [startDirectory, ...(HOME_DIRECTORY.exec(startDirectory) ?? [])];
  const pattern = new RegExp(`(?<![\\w./-])(?:${directories.map(escapeRegExp).join('|')})(?![\\w.-])`, 'g');
  return (subject) => subject.replace(pattern, (match) => (match === startDirectory ? cwd : home));
}

/** A session's plan is named after its `slug`. Any other file in that directory is protected. */
const accessesPlan = ({ name, input }: JsonObject, slug: string | undefined): boolean =>
  slug !== undefined &&
  /^(?:Read|Write|Edit)$/.test(asString(name) ?? '') &&
  PLAN_PATH.exec(asString(asObject(input)?.file_path) ?? '')?.[1] === slug;

/** Streams transcripts, and reports each call once, together with its result. */
export class TranscriptReader {
  readonly skipped = {
    malformedRecords: 0,
    oversizedRecords: 0,
    otherRecords: 0,
    invalidCalls: 0,
    repeatedCalls: 0,
    otherProjectCalls: 0,
  };
  readonly #seenIds = new Set<string>();
  readonly #pendingCalls = new Map<string, RecordedCall>();
  readonly #agentsByLaunchId = new Map<unknown, string>();
  readonly #agentsById = new Map<unknown, string>();
  readonly #sessions = new Map<string, Session>();

  constructor(
    private readonly host: Host,
    private readonly environment: ProjectEnvironment,
    private readonly options: ReaderOptions,
  ) {}

  readFiles(files: readonly TranscriptFile[]): void {
    for (const file of files) if (file.size > 0) wrapReadError(file.label, () => this.#readFile(file.path));
    // A resumed conversation can hold the result of a call in an earlier file, so calls wait until the last one.
    for (const id of this.#pendingCalls.keys()) this.#completeCall(id);
  }

  #readFile(path: string): void {
    const session = getOrCompute(
      this.#sessions,
      path.replace(SUBAGENT_PATH, '.jsonl'),
      (): Session => ({
        modeChanges: [],
        latestTime: 0,
      }),
    );
    const metadata = readSourceFile(this.host, this.environment, path.replace(/\.jsonl$/, '.meta.json'));
    const agent = metadata && asString(parseObject(metadata.text)?.agentType);
    for (const line of readLines(this.host, path, this.options.onBytesRead)) {
      if (!line) this.skipped.oversizedRecords++;
      else if (!this.#needsParsing(session, line)) this.skipped.otherRecords++;
      else this.#readLine(session, line.toString(), agent);
    }
  }

  #needsParsing({ mapSubject }: Session, line: Buffer): boolean {
    const isComplete = line[0] === OPENING_BRACE && line.at(-1) === CLOSING_BRACE;
    return !isComplete || !mapSubject || MARKERS.some((marker) => line.includes(marker));
  }

  #readLine(session: Session, line: string, fileAgent: string | undefined): void {
    const record = parseObject(line);
    if (!record) {
      if (line.trim() !== '') this.skipped.malformedRecords++;
      return;
    }
    const rawCwd = asString(record.cwd);
    const cwd = rawCwd && toAbsolutePath(this.environment, rawCwd);
    if (cwd)
      session.mapSubject ??= createSubjectMapper(
        this.environment,
        this.options.directories ? this.environment.cwd : cwd,
      );
    const time = Date.parse(asString(record.timestamp) ?? '') || undefined;
    session.latestTime = time ?? session.latestTime;
    const mode = record.isSidechain === true ? undefined : parseMode(record.permissionMode);
    if (mode && mode !== session.modeChanges.at(-1)?.mode) session.modeChanges.push({ time: session.latestTime, mode });

    // Older versions embed a subagent's records in `progress` records of the main conversation.
    const embedded = record.type === 'progress' ? asObject(asObject(record.data)?.message) : undefined;
    const inner = embedded ?? record;
    let isUsed = mode !== undefined;
    for (const block of listContentBlocks(inner)) {
      if (inner.type === 'assistant' && block.type === 'tool_use') {
        const isSubagent = embedded !== undefined || record.isSidechain === true;
        const agent = isSubagent ? (fileAgent ?? this.#findSubagent(record)) : MAIN_AGENT_NAME;
        // A subagent's file is read after the whole main conversation, so its mode is looked up by time.
        const maxTime = (record.isSidechain === true && time) || Number.POSITIVE_INFINITY;
        const callMode = session.modeChanges.findLast((change) => change.time <= maxTime)?.mode;
        const isPlanAccess = accessesPlan(block, asString(record.slug));
        this.#addCall(session, block, cwd, {
          agent,
          mode: callMode,
          time,
          version: asString(record.version),
          isPlanAccess,
        });
      } else if (inner.type === 'user' && block.type === 'tool_result') {
        const launched = this.#agentsByLaunchId.get(block.tool_use_id);
        const agentId = asString(asObject(inner.toolUseResult)?.agentId);
        if (launched && agentId) this.#agentsById.set(agentId, launched);
        this.#completeCall(asString(block.tool_use_id) ?? '', readResult(inner, block));
      } else continue;
      isUsed = true;
    }
    if (!isUsed) this.skipped.otherRecords++;
  }

  #findSubagent({ parentToolUseID, agentId }: JsonObject): string {
    return this.#agentsByLaunchId.get(parentToolUseID) ?? this.#agentsById.get(agentId) ?? DEFAULT_SUBAGENT;
  }

  #addCall(session: Session, block: JsonObject, cwd: string | undefined, fields: Omit<RecordedCall, 'call'>): void {
    const { directories } = this.options;
    if (cwd && directories && !isWithinAny(directories, cwd)) {
      this.skipped.otherProjectCalls++;
      return;
    }
    const id = asString(block.id);
    if (id && this.#seenIds.has(id)) {
      this.skipped.repeatedCalls++;
      return;
    }
    const call = readCall(block, session.mapSubject ?? String);
    if (id) this.#seenIds.add(id);
    if (!id || !call) {
      this.skipped.invalidCalls++;
      return;
    }
    if (getToolKind(call.tool) === 'agent') this.#agentsByLaunchId.set(id, getCallSubject(call) ?? DEFAULT_SUBAGENT);
    this.#pendingCalls.set(id, { call, ...fields });
    if (this.#pendingCalls.size > MAX_PENDING_CALLS)
      this.#completeCall(this.#pendingCalls.keys().next().value as string);
  }

  #completeCall(id: string, result?: CallResult): void {
    const recorded = this.#pendingCalls.get(id);
    this.#pendingCalls.delete(id);
    if (recorded) this.options.onCall({ ...recorded, result });
  }
}
