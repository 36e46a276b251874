/**
 * Hooks and aliases export these. They would bind git to one repository, index or pathspec syntax in every directory
 * that it runs in. `GIT_CONFIG_*` is kept, because CI systems set `safe.directory` through it.
 */
const REPOSITORY_VARIABLE =
  /^GIT_(?:DIR|COMMON_DIR|(?:IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|NAMESPACE|PREFIX|\w+_PATHSPECS)$/i;

/** Returns `env` without the variables that keep git from discovering the repository from its working directory. */
export const omitRepositoryVariables = (env: Record<string, string | undefined>): Record<string, string | undefined> =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));
