import { getWordValues, isOption, type Words } from './wrappers.ts';

const PRINT = /^(?:\d+(?:,\d+)?)?p$/;
const SUBSTITUTE = /^s\/[^/]*\/[^/]*\/[gpimIM]*(?:[1-9][gpimIM]*)?$/;
/** Text that could be, or could hide, a sed command that writes (`w`) or runs a program (`e`). */
const UNSAFE_TEXT = /[^ -~]|[{};#]|\\[|/]|\s[we]|\/!|\d~\d|, *[+-]/i;
/** BSD sed takes the word after `-i` as a suffix, and so the first file as the script. */
const SCRIPT_LIKE = /^(?:[ew]|[aci](?: |$))/i;
const QUIET_OPTION = /^(?:-(?=.*n)[nErz]+|--quiet|--silent)$/;
const NEUTRAL_OPTION = /^(?:-[Erz]+|--regexp-extended|--posix|--)$/;
const IN_PLACE_OPTION = /^(?:-[Er]*i[Er]*|--in-place)$/;

/** Claude Code takes any `y` as the transliterate command, after which a `w` or an `e` could be hidden. */
const canTransliterate = (script: string): boolean => /y[^\\]/.test(script) && /[we]/i.test(script);

const isSimpleSubstitution = (script: string): boolean =>
  SUBSTITUTE.test(script) && !UNSAFE_TEXT.test(script) && !canTransliterate(script);

/** Returns the effect of a `sed` command of the two forms that Claude Code recognizes: `-n 1,5p` and `s/a/b/`. */
export function getSedEffect(args: Words): 'reads' | 'edits' | undefined {
  const options = getWordValues(args.filter((word) => isOption(word) && !NEUTRAL_OPTION.test(word.value)));
  const [script = '', file] = getWordValues(args.filter((word) => !isOption(word)));
  if (options.length > 0 && options.every((option) => QUIET_OPTION.test(option))) {
    return script.split(';').every((command) => PRINT.test(command.trim())) ? 'reads' : undefined;
  }
  if (!isSimpleSubstitution(script) || !options.every((option) => IN_PLACE_OPTION.test(option))) return undefined;
  const isBsdAmbiguous =
    args[0]?.value === '-i' && args[1]?.value === script && file && (SCRIPT_LIKE.test(file) || canTransliterate(file));
  if (isBsdAmbiguous) return undefined;
  return options.length === 0 && file === undefined && !script.includes('$') ? 'reads' : 'edits';
}
