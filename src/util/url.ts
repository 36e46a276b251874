const LOOPBACK_HOST = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/** Returns the host name of `url`, whose scheme is optional. A malformed port, such as a variable, is ignored. */
export function getHostName(url: string): string | undefined {
  const withScheme = url.includes('://') ? url : `http://${url}`;
  return URL.parse(withScheme.replace(/:\$(?:\{[^}]*\}|\w+)(?=\/|$)/, ''))?.hostname.toLowerCase();
}

/** Returns the host name of `url`, or undefined if it is a loopback address. A malformed `url` is its own host name. */
export function findRemoteHost(url: string): string | undefined {
  const host = getHostName(url) ?? url;
  return LOOPBACK_HOST.test(host) ? undefined : host;
}
