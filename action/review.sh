#!/usr/bin/env bash
# The second step of action.yml. A failed check or gate fails the job only after the comment is up to date.
set -euo pipefail
# shellcheck source=action/paths.sh
source "$GITHUB_ACTION_PATH/action/paths.sh"
review="$RUNNER_TEMP/lhpc-review.md"
status=0

if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
  echo "::error::Run this action on pull_request. On pull_request_target it would review the base branch."
  exit 1
fi

# A pull request can commit a cache, which `check` would read.
options=(--no-cache ${PIPELINE_CONFIG:+--pipeline-config "$PIPELINE_CONFIG"})
"$bin/lhpc" -C "$PROJECT" check --format github "${options[@]}" || status=$?
[ -n "$PULL_REQUEST" ] || exit "$status"

# GitHub runs on a test merge commit, whose first parent is the head of the base branch.
base="$GITHUB_SHA^1"
git -C "$PROJECT" cat-file -e "$base" 2>/dev/null || git -C "$PROJECT" fetch -q --no-tags --depth=2 origin "$GITHUB_SHA"
base=$(git -C "$PROJECT" rev-parse --short "$base")
if [ "$COMPARE_DATA" = true ]; then options+=(--data); fi
# With --data, the pull request's code runs, so it must not inherit the token.
env -u GITHUB_TOKEN "$bin/lhpc" -C "$PROJECT" diff --env "$ENVIRONMENT" --against "$base" --format markdown \
  ${FAIL_ON:+--fail-on "$FAIL_ON"} "${options[@]}" >"$review" || status=$?
[ -s "$review" ] || echo "**This change could not be reviewed.** The job's log says why." >"$review"

cat "$review" >>"$GITHUB_STEP_SUMMARY"
"$bin/python" -I "$GITHUB_ACTION_PATH/action/comment.py" "$review"
exit "$status"
