/** The values that a condition can have when a given kind of person causes the event. */
interface Outcomes {
  canBeTrue: boolean;
  canBeFalse: boolean;
}

const EITHER: Outcomes = { canBeTrue: true, canBeFalse: true };
const TOKEN = /&&|\|\||!(?!=)|[()]|(?:'[^']*'|!=|[^'&|!()])+/g;
const MAX_LENGTH = 8192;
const MAX_DEPTH = 64;

const IDENTITY = /github\.(?:triggering_)?actor\b|\.login\b|\.(?:sender|user)\.id\b/;
const OUTSIDER_ASSOCIATION = /\b(?:none|contributor|first_time\w*)\b/;

const createOutcomes = (value: boolean): Outcomes => ({ canBeTrue: value, canBeFalse: !value });
const negateOutcomes = ({ canBeTrue, canBeFalse }: Outcomes) => ({ canBeTrue: canBeFalse, canBeFalse: canBeTrue });

/** Whether an equality or a `contains` call is false on `event` for everyone who lacks write access. */
function requiresWriteAccess(term: string, event: string): boolean {
  const names = term.replace(/'[^']*'/g, "''");
  // Anyone can comment on an issue or a pull request, whoever wrote or labeled it.
  if (/comment|review/.test(event) && /\.event\.(?:issue|pull_request|discussion)\./.test(names)) return false;
  if (names.includes('.author_association')) return !OUTSIDER_ASSOCIATION.test(term);
  if (IDENTITY.test(names)) return names.split(IDENTITY).length === 2 && !/^\w+\(\s*github/.test(names);
  // An issue template can set `issue.labels`, but only a person with triage access labels a pull request.
  return (
    /head(?:\.repo|_repository)\.full_name|\.label\.|pull_request\.labels|\.assignee\b/.test(names) ||
    /\.merged\b(?!\s*==\s*false)|\.fork\s*==\s*false/.test(names) ||
    /workflow_run\.event\s*==\s*'(?:push|schedule|workflow_dispatch)'/.test(term)
  );
}

function evaluateTerm(term: string, event: string, isOutsider: boolean): Outcomes {
  if (term.replace(/'[^']*'/g, '').includes('!='))
    return negateOutcomes(evaluateTerm(term.replaceAll('!=', '=='), event, isOutsider));
  if (term === 'true' || term === 'false') return createOutcomes(term === 'true');
  const eventName = /^github\.event_name\s*==\s*'(\w+)'$/.exec(term)?.[1];
  if (eventName && event !== 'workflow_call') return createOutcomes(eventName === event);
  if (!isOutsider) return EITHER;
  if (/\.fork(?:\s*==\s*true)?$/.test(term)) return createOutcomes(true);
  return requiresWriteAccess(term, event) ? createOutcomes(false) : EITHER;
}

/** Whether a job's or a step's `if` can hold on `event`. What it does not understand can have either value. */
export function canConditionHold(condition: string, event: string, isOutsider: boolean): boolean {
  const text = condition.trim().toLowerCase();
  const body = /^\$\{\{((?:(?!\}\}).)*)\}\}$/s.exec(text.slice(0, MAX_LENGTH))?.[1] ?? text;
  // Text around `${{ }}` makes the condition a string, which is always true.
  if (text.length > MAX_LENGTH || body.includes('${{')) return true;
  const tokens = (body.match(TOKEN) ?? []).map((token) => token.trim()).filter(Boolean);
  let index = 0;

  function parseOperand(depth: number): Outcomes {
    if (depth > MAX_DEPTH) return EITHER;
    if (tokens[index] === '!' && ++index) return negateOutcomes(parseOperand(depth + 1));
    if (tokens[index] === '(' && ++index) {
      const outcomes = parseDisjunction(depth + 1);
      index++;
      return outcomes;
    }
    let term = '';
    for (let open = 0; index < tokens.length; term += tokens[index++]) {
      const token = tokens[index] as string;
      if (open === 0 && ['&&', '||', ')'].includes(token)) break;
      open += Number(token === '(') - Number(token === ')');
    }
    return evaluateTerm(term, event, isOutsider);
  }
  function parseList(operator: '&&' | '||', parseItem: () => Outcomes): Outcomes {
    const items = [parseItem()];
    while (tokens[index] === operator && ++index) items.push(parseItem());
    const [forTrue, forFalse] = operator === '&&' ? (['every', 'some'] as const) : (['some', 'every'] as const);
    return {
      canBeTrue: items[forTrue](({ canBeTrue }) => canBeTrue),
      canBeFalse: items[forFalse](({ canBeFalse }) => canBeFalse),
    };
  }
  const parseDisjunction = (depth: number): Outcomes =>
    parseList('||', () => parseList('&&', () => parseOperand(depth)));

  return parseDisjunction(0).canBeTrue || index < tokens.length;
}
