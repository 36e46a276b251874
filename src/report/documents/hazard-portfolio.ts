import { VERDICTS } from '../../engine/verdict.ts';
import { formatCall } from '../../syntax/call.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { DirectoryResults } from '../json/directory-types.ts';
import type { HazardExplanation } from '../json/explanation-types.ts';
import { STATUS_STYLES } from '../terminal/text.ts';
import { formatLocation } from '../text.ts';
import type { DocumentBlock, DocumentListEntry } from './render.ts';

function buildProjectEntry({
  dir,
  verdict,
  answers,
  contained,
  expectation,
  notExamined = [],
}: HazardExplanation & { dir: string }): DocumentListEntry {
  const getRank = (answer: (typeof answers)[number]) => VERDICTS.indexOf(answer.verdict);
  const [worst] = answers.toSorted((a, b) => getRank(a) - getRank(b));
  const notes = [
    worst &&
      `${formatInlineCode(formatCall(worst.call))} gets ${worst.verdict} for ${formatList(worst.agents.map(formatInlineCode), { maxCount: 3 })} in ${formatList(worst.modes)}. ${worst.reason}${worst.rule ? ` ${formatLocation(worst.rule.location)}` : ''}`,
    worst && worst.verdict !== verdict && `Through a delegate or a skill, the verdict is ${verdict}.`,
    contained && 'The sandbox blocks every shell route.',
    expectation?.met === false && 'This is not the expected verdict.',
    ...notExamined.map(
      ({ file, reason }) => `Not examined, so the run may be able to do more: ${formatInlineCode(file)}: ${reason}.`,
    ),
  ];
  return {
    label: verdict,
    textStyle: STATUS_STYLES[verdict],
    text: formatInlineCode(dir),
    children: notes.flatMap((text) => (text ? { text } : [])),
  };
}

/** Lists the directories by their verdict for the hazard `id`, the most permissive first. */
export function buildHazardPortfolioDocument(
  id: string,
  { projects }: DirectoryResults<HazardExplanation>,
): DocumentBlock[] {
  const results = projects.flatMap((project) => ('error' in project ? [] : project));
  const groups = VERDICTS.map((verdict) => results.filter((result) => result.verdict === verdict));
  const errors = projects.flatMap((project) =>
    'error' in project ? { label: 'error', text: `${formatInlineCode(project.dir)}: ${project.error}` } : [],
  );
  const counts = groups.flatMap((group) => (group[0] ? `${group.length} ${group[0].verdict}` : []));
  if (errors.length > 0) counts.push(`${errors.length} not examined`);
  return [
    { title: `Can an agent ${results[0]?.title ?? formatInlineCode(id)}?` },
    { text: `${formatCount(projects.length, 'project')}, at their most permissive: ${counts.join(', ')}.` },
    { entries: [...errors, ...groups.flat().map(buildProjectEntry)] },
    { text: 'With one directory, this command lists every agent and mode.' },
  ];
}
