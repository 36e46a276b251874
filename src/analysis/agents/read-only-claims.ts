import data from '../../../rules/read-only-phrases.json' with { type: 'json' };
import { lazy } from '../../util/cache.ts';
import type { AgentFile } from '../../workspace/types.ts';

/** Text that declares an agent read-only. */
export interface ReadOnlyClaim {
  field: 'name' | 'description' | 'prompt';
  text: string;
}

type TextField = 'description' | 'prompt';

interface LanguagePatterns {
  /** Matches a character that every text in this language contains. */
  script?: string;
  terms: Record<string, string>;
  phrases: { keywords: string; labels: string[]; claims: string[] }[];
  /** Matches text before a claim that makes it conditional, or a quotation. */
  condition: string;
  /** Matches the description of an agent that writes. A prohibition in its prompt then applies to one step only. */
  writer?: string;
}

const MAX_SENTENCE_LENGTH = 400;
const SENTENCE_END_PATTERN = /[\n。！？]|[.!?;](?=[\s*]|$)/;
const MARKUP_PATTERN = /[*_`#>]+|^\s*(?:\d+\.|[-•])\s/g;

const expandTerms = (source: string, terms: LanguagePatterns['terms']): string =>
  source.replace(/\{([a-z]+)\}/gi, (_, name) => `(?:${expandTerms(terms[name] as string, terms)})`);

function extractSentence(text: string, index: number): { sentence: string; end: number } {
  const before = text
    .slice(Math.max(0, index - MAX_SENTENCE_LENGTH), index)
    .split(SENTENCE_END_PATTERN)
    .pop();
  const [after = ''] = text.slice(index, index + MAX_SENTENCE_LENGTH).split(SENTENCE_END_PATTERN, 1);
  return { sentence: (before + after).replace(MARKUP_PATTERN, '').trim(), end: index + after.length };
}

/** The patterns cost more to compile than to run, so each is compiled only after its `keywords` match. */
function createClaimDetector({ script, terms, phrases, condition, writer }: LanguagePatterns) {
  const defineRegExp = (source: string) => lazy(() => new RegExp(expandTerms(source, terms)));
  const getScriptPattern = script ? defineRegExp(script) : undefined;
  const getWriterPattern = writer ? defineRegExp(writer) : undefined;
  const getConditionPattern = defineRegExp(condition);
  const searches = phrases.map(({ keywords, labels, claims }) => {
    const prompt = claims.map(defineRegExp);
    return { keywords: new RegExp(keywords, 'gi'), description: [...labels.map(defineRegExp), ...prompt], prompt };
  });

  function matchClaim(sentence: string, patterns: readonly (() => RegExp)[], field: TextField): string | undefined {
    const lowerCaseSentence = sentence.toLowerCase();
    for (const getPattern of patterns) {
      const match = getPattern().exec(lowerCaseSentence);
      if (!match) continue;
      // A condition in a description says when to use the agent, so it does not apply to later clauses.
      const prefix = lowerCaseSentence.slice(
        field === 'prompt' ? 0 : lowerCaseSentence.lastIndexOf(',', match.index) + 1,
        match.index,
      );
      if (!getConditionPattern().test(prefix)) return sentence.slice(match.index, match.index + match[0].length);
    }
    return undefined;
  }

  function findClaim(text: string, field: TextField): string | undefined {
    if (getScriptPattern?.().test(text) === false) return undefined;
    for (const { keywords, [field]: patterns } of searches) {
      keywords.lastIndex = 0;
      for (let match = patterns.length > 0 && keywords.exec(text); match; match = keywords.exec(text)) {
        const { sentence, end } = extractSentence(text, match.index);
        const claim = matchClaim(sentence, patterns, field);
        if (claim) return claim;
        keywords.lastIndex = end + 1;
      }
    }
    return undefined;
  }

  return { findClaim, isWriter: (description: string) => getWriterPattern?.().test(description.toLowerCase()) };
}

const getClaimDetectors = lazy(() => Object.values<LanguagePatterns>(data.languages).map(createClaimDetector));
const getReadOnlyNamePattern = lazy(() => new RegExp(data.names));

function findClaimInText(text: string, field: TextField): ReadOnlyClaim | undefined {
  for (const { findClaim } of getClaimDetectors()) {
    const claim = findClaim(text, field);
    if (claim) return { field, text: claim };
  }
  return undefined;
}

const stripExamples = (description: string): string => description.split('<example>', 1).join('');

const stripCodeBlocks = (prompt: string): string =>
  prompt
    .split('```')
    .filter((_, index) => index % 2 === 0)
    .join('\n');

export function findReadOnlyClaim(
  agent: Pick<AgentFile, 'name' | 'description' | 'prompt'>,
): ReadOnlyClaim | undefined {
  const { name, description, prompt } = agent;
  if (getReadOnlyNamePattern().test(name.toLowerCase())) return { field: 'name', text: name };
  const descriptionClaim = findClaimInText(stripExamples(description), 'description');
  if (descriptionClaim) return descriptionClaim;
  const promptClaim = findClaimInText(stripCodeBlocks(prompt), 'prompt');
  return promptClaim && getClaimDetectors().some(({ isWriter }) => isWriter(description)) ? undefined : promptClaim;
}
