import { type Call, createCall, getCallSubject } from '../syntax/call.ts';
import { getToolKind } from '../syntax/tools.ts';
import { getPathWithin } from '../util/paths.ts';
import { escapeRegExp } from '../util/text.ts';
import type { PagePolicy } from './page-policy.ts';

/** The page assumes that `text`, a part of the call, is the real name of a directory that it has renamed. */
export interface DirectoryAssumption {
  text: string;
  directory: 'project' | 'home';
}

const NAME_PATTERN = String.raw`[^/\s'"*?$;&|<>().][^/\s'"*?$;&|<>()]*`;

export const takesPaths = ({ tool }: Call): boolean => ['shell', 'read', 'search', 'edit'].includes(getToolKind(tool));

/** Returns a pattern for each segment of `path`. An alias matches any name, except at the top level. */
const listSegmentPatterns = ({ renamedDirectories }: PagePolicy, path: string): string[] =>
  path.split('/').map((name, depth, names) => {
    if (!renamedDirectories.includes(names.slice(0, depth + 1).join('/'))) return escapeRegExp(name);
    return depth > 1 ? NAME_PATTERN : 'root';
  });

/** Returns the ways to write the project and home directories, each with its pattern and its aliased form. */
function listSpellings(page: PagePolicy) {
  const { cwd, home } = page.policy.environment;
  const cwdSegments = listSegmentPatterns(page, cwd);
  const homeSegments = listSegmentPatterns(page, home);
  const inHome = getPathWithin(home, cwd);
  const tildeSegments = ['~', ...cwdSegments.slice(homeSegments.length)];
  return [
    { directory: 'project', aliased: cwd, pattern: cwdSegments.join('/') } as const,
    ...(inHome ? [{ directory: 'project', aliased: `~/${inHome}`, pattern: tildeSegments.join('/') } as const] : []),
    { directory: 'home', aliased: home, pattern: homeSegments.join('/') } as const,
  ];
}

/** Replaces each path in `call` that has the shape of the project or home directory with that directory's alias. */
export function applyDirectoryAliases(
  page: PagePolicy,
  call: Call,
): { call: Call; assumptions: DirectoryAssumption[] } {
  const subject = getCallSubject(call);
  const assumptions: DirectoryAssumption[] = [];
  if (subject === undefined || !takesPaths(call)) return { call, assumptions };
  const spellings = listSpellings(page);
  const alternatives = spellings.map(({ pattern }) => `(${pattern})`).join('|');
  const pattern = new RegExp(String.raw`(?<=^|[\s'"=<>])(?:${alternatives})(?=$|[/\s'";&|)])`, 'g');
  const aliasedSubject = subject.replace(pattern, (text, ...groups) => {
    const { aliased, directory } = spellings[groups.indexOf(text)] as (typeof spellings)[number];
    if (text !== aliased) assumptions.push({ text, directory });
    return aliased;
  });
  return { call: assumptions.length > 0 ? createCall(call.tool, aliasedSubject) : call, assumptions };
}
