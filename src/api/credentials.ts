import type { CredentialHasher } from '../gate/baseline.ts';
import type { Redactor } from '../report/redaction.ts';
import { getOrCompute } from '../util/cache.ts';

/** Short on purpose: 1 guess in 65,536 matches, so a search over a large password list yields many false matches. */
const DIGEST_BYTES = 2;
const SALT_BYTES = 12;

const loadCrypto = () => process.getBuiltinModule('node:crypto');

export const createSalt = (): string => loadCrypto().randomBytes(SALT_BYTES).toString('hex');

/** The characters of `text` that masking replaces. Masking preserves every index. */
export function extractMaskedText(redactor: Redactor, text: string): string {
  const redacted = redactor.maskSecrets(text);
  return text.replace(/./gs, (character, index) => (character === redacted[index] ? '' : character));
}

/** scrypt is slow by design, so each distinct credential is hashed once per salt. */
export function createCredentialHasher(redactor: Redactor): CredentialHasher {
  const digests = new Map<string, string>();
  return (text, salt) => {
    const credential = extractMaskedText(redactor, text);
    const computeDigest = () => loadCrypto().scryptSync(credential, salt, DIGEST_BYTES).toString('hex');
    return `${salt}:${getOrCompute(digests, `${salt}:${credential}`, computeDigest)}`;
  };
}
