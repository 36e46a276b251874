- id: perm-audit
  name: perm-audit
  description: Fails when the project's Claude Code permissions leave a required hazard open.
  language: node
  entry: perm-audit --sources project
  pass_filenames: false
  # A filter on file names would miss the commit that deletes the settings.
  always_run: true
