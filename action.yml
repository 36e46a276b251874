name: perm-audit
description: Gates a repository on what its Claude Code agents can really do.
branding:
  icon: shield
  color: blue

inputs:
  path:
    description: The directory to audit, or several, one on each line.
    default: .
  fail-on:
    description: The least severity that fails the gate (high, medium, low or never).
    default: high
  sources:
    description: Which settings count. The default is what everyone who clones the repository gets.
    default: project
  config:
    description: A config to use instead of each directory's .perm-audit.json.
  extends:
    description: A config that each directory's own can tighten and cannot loosen, or several, one on each line.
  managed:
    description: The managed settings that the organization deploys, as a file or a directory. They count in addition to `sources`.
  baseline:
    description: A baseline, whose items do not fail the gate.
  base:
    description: A fetched git revision. The action also fails when permissions are wider than they were there, unless the pull request has the label that accepts those changes.
  diff-fail-on:
    description: The least severity of a widening since `base` that fails (high, medium, low or never).
    default: medium
  comment:
    description: "true keeps the job summary in one comment on the pull request, which needs `pull-requests: write`."
    default: "false"
  sarif:
    description: "true uploads the results to code scanning, which needs `security-events: write`, and `actions: read` in a private repository."
    default: "false"
  category:
    description: Identifies this use of the action in code scanning and among the comments. The default is `perm-audit:` followed by the audited paths.
  artifact:
    description: The name of the artifact that holds the HTML report. Empty for none.
    default: perm-audit-report

outputs:
  status:
    description: 0 passed, 1 failed, 2 could not do the job.
    value: ${{ steps.audit.outputs.status }}
  reports:
    description: The directory that contains report.html, report.md, report.json and report.sarif.
    value: ${{ steps.audit.outputs.reports }}

runs:
  using: composite
  steps:
    # From the action's own checkout and lock file: nothing that the audited repository names is installed or run.
    - name: Build perm-audit
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run --silent build

    - name: Audit
      id: audit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/tools/action/audit.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SOURCES: ${{ inputs.sources }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_MANAGED: ${{ inputs.managed }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_DIFF_FAIL_ON: ${{ inputs.diff-fail-on }}

    - name: Comment on the pull request
      id: comment
      if: inputs.comment == 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: node --import tsx tools/action/comment.ts
      env:
        GITHUB_TOKEN: ${{ github.token }}
        SUMMARY_FILE: ${{ steps.audit.outputs.summary }}
        CATEGORY: ${{ inputs.category || steps.audit.outputs.category }}

    - name: Keep the HTML report
      if: steps.audit.outputs.reports != '' && inputs.artifact != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.audit.outputs.reports }}/report.html

    - name: Upload to code scanning
      if: steps.audit.outputs.reports != '' && inputs.sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.audit.outputs.reports }}/report.sarif
        category: ${{ inputs.category || steps.audit.outputs.category }}

    # Last, so that a failed gate still leaves its reports.
    - name: Gate
      shell: bash
      run: exit "${STATUS:-2}"
      env:
        STATUS: ${{ steps.audit.outputs.status }}
