import { describe, expect, it } from 'vitest';
import { FileCache } from '../../src/workspace/file-cache.ts';

const createFile = (text, label = 'a.md') => ({ path: '/app/a.md', label, text });

describe('FileCache', () => {
  it('reuses a Markdown file only while its text and label are equal', () => {
    const cache = new FileCache();
    const first = cache.parseMarkdown(createFile('---\nname: a\n---\n'));
    expect(cache.parseMarkdown(createFile(first.file.text))).toBe(first);
    expect(cache.parseMarkdown(createFile(first.file.text, '../a.md')).file.label).toBe('../a.md');
    expect(cache.parseMarkdown(createFile('---\ntools: Bash\n---\n', '../a.md')).fields.has('tools')).toBe(true);
  });

  it('reuses a script only for equal variables', () => {
    const cache = new FileCache();
    const first = cache.parseShellSource('"$PWD"/run.sh', { PWD: '/a' });
    expect(cache.parseShellSource('"$PWD"/run.sh', { PWD: '/a' })).toBe(first);
    expect(cache.parseShellSource('"$PWD"/run.sh', { PWD: '/b' })).not.toEqual(first);
  });

  it('finds a secret after a clean prefix of its file, and in each copy', () => {
    const cache = new FileCache();
    const text = 'echo ok\ncurl https://admin:Xk29fLq81zTb@db.internal/\n';
    expect(cache.findSecrets(createFile(text), 'echo ok'.length)).toEqual([]);
    for (const file of [createFile(text), createFile(text)]) expect(cache.findSecrets(file)[0].span.file).toBe(file);
  });
});
