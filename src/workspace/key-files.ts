import data from '../../rules/key-files.json' with { type: 'json' };

const SECRET_NAME_PATTERN = new RegExp(data.secretNames, 'i');
const PUBLIC_NAME_PATTERN = new RegExp(data.publicNames, 'i');
const PRIVATE_NAME_PATTERN = new RegExp(data.privateNames, 'i');
const SAMPLE_PATH_PATTERN = new RegExp(data.samplePaths, 'i');

/** Whether the file `name` in the project's `directory` is named like a private key or a state file, and no sample. */
export const isKeyFile = (directory: string, name: string): boolean =>
  SECRET_NAME_PATTERN.test(name) &&
  (!PUBLIC_NAME_PATTERN.test(name) || PRIVATE_NAME_PATTERN.test(name)) &&
  !SAMPLE_PATH_PATTERN.test(`${directory}/${name}`);
