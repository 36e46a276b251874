import { getConfiguredHazards } from '../analysis/hazards/catalog.ts';
import { CHECKS } from '../checks/registry.ts';
import { loadConfig, validateConfigIds } from '../config/config.ts';
import { readConfigFile } from '../config/parse.ts';
import type { Config } from '../config/types.ts';
import type { ProjectEnvironment } from '../engine/environment.ts';
import { createFloorLoader } from '../gate/config-loader.ts';
import { extendConfig } from '../gate/floor.ts';
import type { Host } from '../host/host.ts';

export interface ConfigOptions {
  /** The path of a config file that replaces the directory's `.perm-audit.json`. */
  config?: string;
  /** The paths of config files that the directory's own can tighten and cannot loosen. */
  extends?: readonly string[];
}

/**
 * Loads the config with its floors, and rejects the ids in it that name no check or hazard. `loadOwn` wraps the loading
 * of the directory's own config, which `options.extends` does not depend on.
 */
export function loadValidConfig(
  host: Host,
  { environment }: { environment: ProjectEnvironment },
  options: ConfigOptions,
  loadOwn = (load: () => Config) => load(),
): Config {
  const loader = createFloorLoader(host, environment, (path) => readConfigFile(host, environment, path));
  const floors = loader.loadFloors(options.extends);
  const validateIds = (config: Config) =>
    validateConfigIds(
      config,
      CHECKS.map(({ meta }) => meta.id),
      [config, ...floors].flatMap(getConfiguredHazards).map(({ id }) => id),
    );
  floors.forEach(validateIds);
  const own = loadOwn(() => {
    const config = loader.resolveExtends(loadConfig(host, environment, options.config));
    validateIds(config);
    return config;
  });
  return extendConfig(own, floors);
}
