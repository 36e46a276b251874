/** The results of one operation on several directories, in argument order. */
export interface DirectoryResults<Result> {
  schemaVersion: 1;
  projects: ({ dir: string } & (Result | { error: string }))[];
}
