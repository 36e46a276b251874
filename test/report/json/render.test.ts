import { expect, it } from 'vitest';
import { renderJson, renderJsonArray } from '../../../src/report/json/render.ts';

it.each([[[]], [[1]], [[{ text: '##[group]\u202e', list: [] }, [2, 3], 'x']]])(
  'renders %j in chunks as it does whole',
  (items) => {
    expect([...renderJsonArray(items, (item) => item)].join('')).toBe(renderJson(items));
  },
);
