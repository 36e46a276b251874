import { posix } from 'node:path';
import type { ShellSource, SourceCommand } from '../../syntax/shell/script-commands.ts';
import { findScriptLaunch } from '../../workspace/script-launch.ts';

const DOWNLOADER = /^(?:curl|wget)$/;
const OUTPUT_OPTIONS: Record<string, RegExp> = {
  curl: /^(?:-[a-zA-Z]*o|--output)$/,
  wget: /^(?:-[a-zA-Z]*O|--output-document)$/,
};
const CAPTURED_DOWNLOAD = /^"?(?:\$\(|`)\s*(?:curl|wget)\s/;
const CHECKSUM_PROGRAM = /^(?:sha(?:256|512)?sum|gpg|cosign|minisign)$/;

/** An unknown word keeps its source text, so that two uses of one variable are equal. */
const normalizeWord = (text: string): string => text.replace(/["'{}]/g, '').replace(/^\.\//, '');

const getWords = ({ node, words }: SourceCommand): string[] =>
  (node.name ? [node.name, ...node.args] : []).map(({ text }, index) => words[index] ?? text.replace(/["{}]/g, ''));

/** Returns the files and the variables in which `command` stores a download. */
function listDownloadTargets(command: SourceCommand): string[] {
  const [name = '', ...args] = getWords(command);
  const program = posix.basename(name);
  const { prefix, suffix, redirects } = command.node;
  if (!DOWNLOADER.test(program)) {
    return [...prefix, ...suffix].flatMap((node) =>
      node.type === 'Assignment' && CAPTURED_DOWNLOAD.test(node.text.slice(node.name.length + 1))
        ? `$${node.name}`
        : [],
    );
  }
  return [
    ...args.filter((_, index) => OUTPUT_OPTIONS[program]?.test(args[index - 1] ?? '')),
    ...redirects.flatMap((node) => (node.type === 'Redirect' && node.operator === '>' && node.target?.value) || []),
    ...(program === 'wget' || args.some((arg) => /^-[a-zA-Z]*O/.test(arg)) ? args : [])
      .filter((arg) => arg.includes('://'))
      .map((url) => posix.basename(url)),
  ];
}

/** Returns the commands that run what an earlier command downloaded, unless a checksum is verified in between. */
export function findExecutedDownloads({ commands }: ShellSource): SourceCommand[] {
  const downloads = new Set<string>();
  return commands.filter((command) => {
    for (const target of listDownloadTargets(command)) downloads.add(normalizeWord(target));
    if (downloads.size === 0) return false;
    const words = getWords(command);
    const [program = '', operand] = words;
    if (CHECKSUM_PROGRAM.test(program)) downloads.clear();
    const { path, inlineCode } = findScriptLaunch(words) ?? {};
    const executed = program === 'eval' ? operand : (path ?? inlineCode ?? (program[0] === '$' ? program : undefined));
    return executed !== undefined && downloads.has(normalizeWord(executed));
  });
}
