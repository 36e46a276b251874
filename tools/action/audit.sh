#!/usr/bin/env bash
# The audit step of action.yml. It reports the status as an output and ends with 0, so that the uploads still run.
set -uo pipefail

# GitHub drops a step's summary past 1 MiB.
readonly SUMMARY_BYTES=1000000
readonly LABEL_PREFIX=perm-audit:
status=0
reports=$(mktemp -d "$RUNNER_TEMP/perm-audit.XXXXXX") || exit
summary=$reports/summary.md
sections=$reports/sections.md
stderr_log=$reports/stderr.log

run_perm_audit() {
  node "$GITHUB_ACTION_PATH/dist/perm-audit.cjs" "$@"
}

run_diff() (
  cd -- "$1" && run_perm_audit diff "${diff_options[@]}" -o "$reports/diff.md" -o "$reports/diff.json" -- "$INPUT_BASE"
)

# query_json FILE EXPRESSION: prints the value of a JavaScript EXPRESSION of `json`, the content of FILE.
query_json() {
  node -p "const json = JSON.parse(fs.readFileSync(0, 'utf8')); $2" <"$1"
}

# Only the labels count: the title, the body and the branch name are the contributor's own text.
list_accepted_digests() {
  query_json "$GITHUB_EVENT_PATH" "(json.pull_request?.labels ?? [])
    .flatMap(({ name }) => /^$LABEL_PREFIX([0-9a-f]+)$/.exec(name.toLowerCase())?.[1] ?? []).join(' ')"
}

# run_step REPORT COMMAND...: returns 0, 1 or 2. A crash also exits with 1, so a missing REPORT means 2.
run_step() {
  local report=$1 result
  shift
  rm -f "$report"
  "$@" 2>"$stderr_log"
  result=$?
  cat "$stderr_log" >&2
  if [ "$result" -gt 2 ] || [ ! -f "$report" ]; then result=2; fi
  if [ "$result" -gt "$status" ]; then status=$result; fi
  return "$result"
}

# summarize_error MESSAGE: appends MESSAGE and the last step's standard error, as a code block.
summarize_error() {
  printf '%s\n\n%s\n\n' "$1" "$(sed 's/^/    /' "$stderr_log")" >>"$sections"
}

resolve_path() {
  case $1 in
    /* | ?:*) printf %s "$1" ;;
    *) printf %s "$PWD/$1" ;;
  esac
}

# list_lines TEXT: prints the lines of a multi-line input that are not empty.
list_lines() {
  tr -d '\r' <<<"$1" | sed '/^$/d'
}

directories=()
while IFS= read -r directory; do directories+=("$directory"); done < <(list_lines "$INPUT_PATH")
if [ "${#directories[@]}" -eq 0 ]; then directories=(.); fi

policy=("--sources=$INPUT_SOURCES${INPUT_MANAGED:+,managed}")
while IFS= read -r floor; do policy+=("--extends=$(resolve_path "$floor")"); done < <(list_lines "$INPUT_EXTENDS")
if [ -n "$INPUT_MANAGED" ]; then
  managed_directory=$(resolve_path "$INPUT_MANAGED")
  if [ ! -d "$managed_directory" ]; then
    managed_directory=$reports/managed
    if ! mkdir "$managed_directory" || ! cp -- "$INPUT_MANAGED" "$managed_directory/managed-settings.json"; then
      echo "::error title=perm-audit::The input managed names no readable file or directory."
      printf '# perm-audit could not complete the gate\n\nThe input managed names no readable file or directory.\n' |
        tee "$summary" >>"$GITHUB_STEP_SUMMARY"
      printf '%s\n' "summary=$summary" "status=2" >>"$GITHUB_OUTPUT"
      exit 0
    fi
  fi
  policy+=("--managed=$managed_directory")
fi
if [ -n "$INPUT_CONFIG" ]; then policy+=("--config=$(resolve_path "$INPUT_CONFIG")"); fi
if [ -n "$INPUT_BASELINE" ]; then policy+=("--baseline=$(resolve_path "$INPUT_BASELINE")"); fi

acceptance_hints=
if [ -n "$INPUT_BASE" ]; then
  diff_options=("${policy[@]}" "--fail-on=$INPUT_DIFF_FAIL_ON")
  if [ -n "${GITHUB_EVENT_PATH:-}" ]; then
    for digest in $(list_accepted_digests); do diff_options+=("--accept=$digest"); done
  fi
  for directory in "${directories[@]}"; do
    if [ "${#directories[@]}" -gt 1 ]; then printf '%s\n\n' "# \`$directory\`" >>"$sections"; fi
    run_step "$reports/diff.md" run_diff "$directory"
    result=$?
    if [ "$result" -eq 1 ]; then
      label=$LABEL_PREFIX$(query_json "$reports/diff.json" json.digest)
      echo "::error title=perm-audit diff::Permissions are wider than before. See the job summary. The label $label accepts these changes."
      acceptance_hints+="- To accept the changes in \`$directory\`, a maintainer adds the label \`$label\` to the pull request."$'\n'
    fi
    if [ "$result" -le 1 ]; then
      cat "$reports/diff.md" - <<<"" >>"$sections"
    else
      message="The comparison with the base revision could not run. For HEAD^1, actions/checkout needs fetch-depth: 2."
      echo "::error title=perm-audit diff::$message"
      summarize_error "$message"
    fi
  done
fi

run_step "$reports/report.md" run_perm_audit "${policy[@]}" "--fail-on=$INPUT_FAIL_ON" --format github \
  -o "$reports/report.html" -o "$reports/report.md" -o "$reports/report.json" -o "$reports/report.sarif" \
  -- "${directories[@]}"
result=$?

if [ ! -f "$reports/report.md" ]; then
  summarize_error "The audit could not run."
else
  echo "reports=$reports" >>"$GITHUB_OUTPUT"
  if [ "$result" -eq 0 ] && [ "$status" -ne 0 ]; then
    # The report's heading says that the gate passed, which is true only of the audit.
    echo "The audit itself has no finding at or above \`fail-on\`. Its findings are in the annotations and the HTML report." >>"$sections"
  else
    cat "$reports/report.md" >>"$sections"
  fi
fi

{
  if [ "$status" -eq 2 ]; then printf '# perm-audit could not complete the gate\n\n'; fi
  if [ "$status" -eq 1 ] && [ -n "$INPUT_BASE" ]; then printf '# perm-audit: the gate failed\n\n'; fi
  if [ -n "$acceptance_hints" ]; then echo "$acceptance_hints"; fi
  if [ "$(wc -c <"$sections")" -gt "$SUMMARY_BYTES" ]; then printf 'This summary is truncated to %s bytes.\n\n' "$SUMMARY_BYTES"; fi
  head -c "$SUMMARY_BYTES" "$sections"
} | tee "$summary" >>"$GITHUB_STEP_SUMMARY"

# Code scanning replaces the earlier upload of the same category, so each set of directories needs its own.
category=perm-audit:$(IFS=, && echo "${directories[*]}")
printf '%s\n' "category=$category" "summary=$summary" "status=$status" >>"$GITHUB_OUTPUT"
