import { describe, expect, it } from 'vitest';
import data from '../../../rules/read-only-phrases.json' with { type: 'json' };
import { findReadOnlyClaim } from '../../../src/analysis/agents/read-only-claims.ts';

const findClaim = (fields) => findReadOnlyClaim({ name: 'helper', description: 'Helps', prompt: '', ...fields });

const CLAIMS_ANYWHERE = [
  'You are a read-only reviewer.',
  'You are **strictly read-only**.',
  'You operate in READ-ONLY mode.',
  'You have read-only access.',
  'You perform a read-only audit of the change.',
  'Stay read-only.',
  '- Read-only: you report what you find.',
  'Comment on the change. Do not alter files.',
  'You must not modify any files.',
  'Never edit files; report instead.',
  'NEVER create, edit, or delete files.',
  "Don't write or modify code yourself.",
  'You don’t edit anything.',
  'Do not make any changes.',
  'Make no changes to the repository.',
  'You never edit, you only advise.',
  'Do not modify files or run commands.',
  'Do not use the Edit or Write tools.',
  'You are forbidden from modifying files.',
  'あなたは読み取り専用のレビュアーです。',
  '変更を確認し、指摘だけを返す。ファイルは編集しない。',
  'ファイルの作成・編集・削除は一切行いません。',
  'コードを変更してはいけません。',
  'ファイルの編集は禁止。',
  '你是一个只读的审查员。',
  '不要修改任何文件。',
  '只做分析，绝不修改代码。',
  '禁止创建、编辑或删除文件',
  '不做任何修改。',
  '請勿修改檔案。',
  '코드를 수정하지 않는다.',
];

const CLAIMS_IN_A_DESCRIPTION = [
  'Read-only research',
  'Fast read-only code explorer',
  'Read-only database schema reviewer',
  'Architecture advisor (read-only)',
  'Looks for bugs. Read-only.',
  'Runs with read-only tools',
  'Has read-only access to the codebase',
  'Reviews and delegates, never edits',
  'Use when a change needs review, never edits',
  'Finds problems without modifying any files',
  'Analyses the design without making changes',
  'Reports findings only, no code changes',
  '読み取り専用の調査エージェント',
  '検出と報告のみ。修正は行わない。',
  '只读调查,不修改文件',
  '唯讀的程式碼審查',
  '읽기 전용 리뷰어',
  'Revisor de solo lectura',
];

const NO_CLAIMS = [
  'Reviews code for quality',
  'Never edit generated files.',
  'Do not modify tests.',
  'Do not modify files outside `src/`.',
  'Do not edit files in vendor/.',
  'Never modify code without asking.',
  'Do not change files you have not read.',
  "Doesn't modify files unless asked.",
  'Do not edit files, unless the user asks.',
  'You do not edit, write, or create any file under `api/`.',
  'If the tests fail do not modify any files.',
  'In plan mode never edit files.',
  'Never change what the code does.',
  'Refactors without changing behaviour',
  'Execute read-only database queries.',
  'Read-only SQL queries against the warehouse',
  'You have read-only access to the production database.',
  'Adds a read-only mode to the editor',
  'Implements read-only views',
  'Plan files remain read-only.',
  'Read-only root filesystem',
  'This is not a read-only agent.',
  'You are not read-only.',
  'Tell the helper "do not edit files".',
  '生成ファイルは編集しない。',
  'テストコードは変更しないでください。',
  '他のファイルは変更しない。',
  '読み取り専用のクエリを実行する',
  '読み取り専用ではありません。',
  '不明な場合はファイルを編集しない。',
  '不要修改测试文件。',
  '不要修改文件名。',
  '执行只读数据库查询',
  '只读取配置，然后更新文档',
  '如果不确定，不要修改代码',
  '테스트 파일을 수정하지 않는다.',
];

describe('findReadOnlyClaim', () => {
  it.each(CLAIMS_ANYWHERE)('finds a claim in %s', (text) => {
    expect(findClaim({ description: text })?.field).toBe('description');
    expect(findClaim({ prompt: `# Role\n\n${text}\n` })?.field).toBe('prompt');
  });

  it.each(CLAIMS_IN_A_DESCRIPTION)('finds a claim in the description %s', (description) => {
    expect(findClaim({ description })?.field).toBe('description');
  });

  it.each(NO_CLAIMS)('finds no claim in %s', (text) => {
    expect(findClaim({ description: text })).toBeUndefined();
    expect(findClaim({ prompt: text })).toBeUndefined();
  });

  it.each(['readonly-reviewer', 'Read_Only', 'kit:read-only-scout', '只读审查'])(
    'finds a claim in the name %s',
    (name) => {
      expect(findClaim({ name })).toEqual({ field: 'name', text: name });
    },
  );

  it('preserves the case of the claim and strips markup', () => {
    expect(findClaim({ prompt: 'Be brief. Do **NOT** edit files. Thanks.' })?.text).toBe('Do NOT edit files');
  });

  it.each([
    { prompt: 'Start each file with:\n```\nDo not edit anything\n```\n' },
    { prompt: '`schema.ts` is generated. Do not edit.' },
    { prompt: 'If you are unsure, do not edit files.' },
    { description: 'Helps. <example>Look, but do not change anything</example>' },
    { description: 'Implements features', prompt: '## First, explore\nDo not modify any files.' },
  ])('finds no claim in %j', (fields) => {
    expect(findClaim(fields)).toBeUndefined();
  });

  it('terminates on a long prompt that consists of keywords', () => {
    expect(findClaim({ prompt: 'never edit or change, '.repeat(20_000) + 'x'.repeat(1000) })).toBeUndefined();
  });
});

describe('rules/read-only-phrases.json', () => {
  it.each(Object.entries(data.languages))('%s uses each of its terms, and no other', (_, language) => {
    const used = JSON.stringify(language).matchAll(/\{([a-z]+)\}/gi);
    expect(new Set([...used].map(([, name]) => name))).toEqual(new Set(Object.keys(language.terms)));
  });
});
