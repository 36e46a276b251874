import { readdirSync } from 'node:fs';
import { Command, Option } from 'commander';
import { parsePositiveInteger } from '../options.ts';
import { formatSummary } from './format.ts';
import { openJail } from './jail.ts';
import { recheckRecordings } from './recheck.ts';
import { recordAll } from './record.ts';
import { readScenarios, type Scenario, serializeRecording } from './scenario.ts';

const RECORDINGS = 'test/recordings';

interface Flags {
  claude: string;
  check?: true;
  update?: true;
  brief?: true;
  only?: RegExp;
  jobs: number;
  debug?: true;
}

async function main(files: string[], flags: Flags): Promise<void> {
  const jail = openJail(flags.claude, flags.debug ?? false);
  const record = (scenarios: readonly Scenario[]) => recordAll(jail, scenarios, flags.jobs);
  const isSelected = ({ id }: Scenario) => flags.only?.test(id) ?? true;
  if (files.length > 0 && !flags.check && !flags.update) {
    for await (const recording of record(files.flatMap(readScenarios).filter(isSelected))) {
      console.log(flags.brief ? formatSummary(recording).join('\n') : serializeRecording(recording));
    }
    return;
  }
  for (const path of files.length > 0 ? files : listRecordingFiles()) {
    const changedCount = await recheckRecordings(path, { record, isSelected, update: flags.update ?? false });
    if (changedCount > 0 && !flags.update) process.exitCode = 1;
  }
}

const listRecordingFiles = () =>
  readdirSync(RECORDINGS)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => `${RECORDINGS}/${name}`);

await new Command('npm run record --')
  .description(`Asks the real Claude Code what it decides. Without files, checks ${RECORDINGS} against it.`)
  .argument('[files...]', 'scenarios, one on each line (- for stdin); their recordings are printed')
  .requiredOption('--claude <binary>', 'the Claude Code executable, which runs under bubblewrap')
  .option('--brief', "print verdicts with Claude Code's reasons, instead of recordings")
  .addOption(new Option('--check', 'print what changed since the files were recorded; status 1 if anything did'))
  .addOption(new Option('--update', 'print what changed, and store the new recordings').conflicts('check'))
  .option('--only <regex>', 'only the scenarios whose id matches', (source) => new RegExp(source))
  .option('--jobs <n>', 'scenarios at a time', parsePositiveInteger, 2)
  .option('--debug', 'print the traffic on stderr')
  .action(main)
  .parseAsync()
  .catch((error: Error) => {
    console.error(`record: ${error.message}`);
    process.exitCode = 2;
  });
