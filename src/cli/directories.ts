import type { DirectoryResults } from '../report/json/directory-types.ts';
import { joinOutputLines, type TerminalOptions, wrapText } from '../report/terminal/text.ts';
import { formatInlineCode } from '../util/text.ts';

/** Renders each directory's result, or its error, under its name. */
export const renderDirectorySections = <Result extends object>(
  { projects }: DirectoryResults<Result>,
  style: TerminalOptions,
  render: (result: Result) => string,
): string =>
  projects
    .map((project) => {
      const heading = joinOutputLines(wrapText(style, `Directory ${formatInlineCode(project.dir)}`, '', 'bold'));
      return (
        heading + ('error' in project ? joinOutputLines(wrapText(style, project.error, 'error: ')) : render(project))
      );
    })
    .join('\n');

export const hasDirectoryErrors = ({ projects }: DirectoryResults<object>): boolean =>
  projects.some((project) => 'error' in project);
