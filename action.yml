name: lhpc review
description: Checks a project, and maintains one pull request comment that describes the change's effect on the data.

inputs:
  env:
    description: The environment to review the change for.
    default: prod
  project:
    description: The directory that contains lhp.yaml.
    default: .
  pipeline-config:
    description: The pipeline config file, relative to the project directory. Defaults to config/pipeline_config.yaml.
    default: ""
  fail-on:
    description: The lowest risk that fails the job (safe, refresh, unknown, duplicates, exposes or destroys); empty for none.
    default: refresh
  data:
    description: Also compare the tables' rows on the samples. This runs the pull request's Python code with the job's permissions, and needs Java 17.
    default: "false"
  token:
    description: The workflow's token or an app's, with write access to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # With -I, Python imports nothing from the pull request's files.
    - name: Install lhpc
      shell: bash
      env:
        COMPARE_DATA: ${{ inputs.data }}
      run: |
        source "$GITHUB_ACTION_PATH/action/paths.sh"
        "$system_python" -I -m venv "$RUNNER_TEMP/lhpc"
        requirement="$GITHUB_ACTION_PATH"
        if [ "$COMPARE_DATA" = true ]; then requirement+="[spark]"; fi
        "$bin/python" -I -m pip install --quiet "$requirement"

    - name: Check and review
      shell: bash
      env:
        ENVIRONMENT: ${{ inputs.env }}
        PROJECT: ${{ inputs.project }}
        PIPELINE_CONFIG: ${{ inputs.pipeline-config }}
        FAIL_ON: ${{ inputs.fail-on }}
        COMPARE_DATA: ${{ inputs.data }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"
