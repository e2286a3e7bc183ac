#!/usr/bin/env bash
# Classifies a pull request or a commit, or takes a finished report, then publishes it as the inputs ask.
# shellcheck disable=SC2153 # action.yml sets the INPUT_ variables.
set -euo pipefail
# shellcheck source=common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# set_output NAME VALUE
set_output() {
  echo "$1=$2" >> "$GITHUB_OUTPUT"
}

# field FILE FILTER. With no line end, which jq on Windows writes as CRLF.
field() {
  jq --join-output "$2 // empty" < "$1"
}

# The reason in the output of a command that had no answer.
error_in() {
  field "$1" .error 2> /dev/null | grep . || echo "$NAME gave no answer. See the log above."
}

# check_switch NAME VALUE
check_switch() {
  [[ $2 == true || $2 == false ]] || die "The input $1 must be true or false."
}

check_inputs() {
  check_switch commits "$INPUT_COMMITS"
  check_switch deep "$INPUT_DEEP"
  check_switch comment "$INPUT_COMMENT"
  check_switch rerun "$INPUT_RERUN"
  check_switch fail-on-blocking "$INPUT_FAIL_ON_BLOCKING"
  local given="${INPUT_PULL_REQUEST:+x}${INPUT_RUN:+x}${INPUT_REPORT:+x}"
  [ ${#given} -le 1 ] || die "Give only one of the inputs pull-request, run and report."
}

# Sets `target` to the arguments that name what is to be classified.
choose_target() {
  if [ -n "$INPUT_PULL_REQUEST" ]; then
    target=(-- "$INPUT_PULL_REQUEST")
  elif [ -n "$INPUT_RUN" ]; then
    target=("--run=$INPUT_RUN")
  else
    case "$GITHUB_EVENT_NAME" in
      pull_request*) target=(-- "$(field "$GITHUB_EVENT_PATH" .pull_request.number)") ;;
      workflow_run) target=("--run=$(field "$GITHUB_EVENT_PATH" .workflow_run.id)") ;;
      check_suite) target=("--commit=$(field "$GITHUB_EVENT_PATH" .check_suite.head_sha)") ;;
      status) target=("--commit=$(field "$GITHUB_EVENT_PATH" .sha)") ;;
      *)
        [ "$INPUT_COMMITS" = true ] ||
          die "A $GITHUB_EVENT_NAME event names no pull request. Give the input pull-request or run, or turn commits on."
        target=("--run=$GITHUB_RUN_ID")
        ;;
    esac
  fi
}

classify() {
  local target options=(--format=json "--since=$INPUT_SINCE")
  choose_target
  if [ "$INPUT_COMMITS" = false ]; then export CI_FLAKE_ONLY_PULL_REQUESTS=1; fi
  if [ "$INPUT_DEEP" = true ]; then options+=(--deep); fi
  if [ -n "$INPUT_WAIT" ]; then options+=("--wait=$INPUT_WAIT" --wait-for-all); fi
  if [ -s "$INPUT_LEDGER" ]; then
    options+=("--ledger=$INPUT_LEDGER")
  elif [ -n "$INPUT_LEDGER" ]; then
    echo "There is no ledger at the given path, so only GitHub's own history is used."
  fi
  "$NAME" "${options[@]}" "${target[@]}" > "$report" && return

  local error
  error=$(error_in "$report")
  # Events come for the default branch and for replaced commits too, and that is no fault.
  [[ -z $INPUT_PULL_REQUEST$INPUT_RUN && $error == *" belongs to no pull request, "* ]] || die "$error"
  echo "This event belongs to no pull request, so there is nothing to do."
  set_output status no_pull_request
  exit
}

# Sets `status`, to one of the words that this release knows. A report from another job may say anything.
read_status() {
  status=$(field "$report" '(.status | strings | select(test("\\A[a-z_]+\\z")))') || die "The report is not plain JSON."
  case "$status" in
    blocking) return ;;
    awaiting_approval | pending | unverified | not_blocking | passing | no_checks) ;;
    *)
      [ "$INPUT_FAIL_ON_BLOCKING" = false ] || die "The report's status is unknown to this release, so it may be blocking."
      status=unverified
      ;;
  esac
  local blockers='(any(.classifications[]; .blocks_merge) or any(.summary | .genuine, .deterministic, .unknown; . > 0))'
  [ -z "$(field "$report" "$blockers")" ] || die "The report's status hides a blocking check."
}

# Whether a job with a write token has anything to do. Where that cannot be told, it may.
needs_publishing() {
  [ -z "$(field "$report" '.classifications[0]')" ] || return 0
  "$NAME" publish comment "$report" --dry-run > "$folder/plan.json" 2> /dev/null || return 0
  [ "$(field "$folder/plan.json" '.results[0].outcome')" = updated ]
}

# publish comment|rerun
publish() {
  local result="$folder/$1.json"
  if ! "$NAME" publish "$1" "$report" > "$result"; then
    annotate error "$(error_in "$result")"
    return 1
  fi
  # The runner obeys `##[` anywhere in a line, and details quote the names of workflows.
  jq --raw-output '.results[] | "\(.outcome): \(.detail)" | gsub("[[:cntrl:]]"; " ") | gsub("##\\["; "## [")' < "$result"
}

command -v jq > /dev/null || die "This action needs jq. Install it in an earlier step."
check_inputs
set_output reran false
set_output needs-publishing false
folder="$RUNNER_TEMP/$NAME-$$-$RANDOM"
mkdir "$folder"
report="$folder/report.json"

if [ -n "$INPUT_REPORT" ]; then
  [ -f "$INPUT_REPORT" ] || die "There is no report at $INPUT_REPORT. Download its artifact in an earlier step."
  cp -- "$INPUT_REPORT" "$report"
else
  classify
fi

# Rendering validates the report, so it comes before any field is believed.
"$NAME" render "$report" --format=markdown > "$folder/summary" || die "$(error_in "$folder/summary")"
cat "$folder/summary" >> "$GITHUB_STEP_SUMMARY"
read_status
set_output status "$status"
set_output report "$report"
echo "Status: $status"

# A refusal of one write does not cost the other.
code=0
if [ "$INPUT_RERUN" = true ]; then
  publish rerun || code=2
  # One run may have been started although another was refused.
  if [ "$(field "$folder/rerun.json" .changed)" = true ]; then set_output reran true; fi
fi
# After the rerun, so that the comment does not ask for one.
if [ "$INPUT_COMMENT" = true ]; then
  publish comment || code=2
elif [ -z "$INPUT_REPORT" ] && needs_publishing; then
  set_output needs-publishing true
fi
if [[ $code == 0 && $INPUT_FAIL_ON_BLOCKING == true && $status == blocking ]]; then
  annotate error "A failure is real, or could not be cleared. The job's summary says which, and what to do."
  code=1
fi
exit "$code"
