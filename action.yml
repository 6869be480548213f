name: carrycheck
description: Finds the patches that a fork lost when it synced with upstream, and reports them on the pull request.
branding:
  icon: git-merge
  color: orange

inputs:
  upstream:
    description: The upstream repository's URL. By default `upstream.url` in carries.yaml.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request. It needs `pull-requests` write permission.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  fail-on:
    description: The least severity that fails the step, out of error, warning and never.
    default: error
  strict:
    description: Whether to fail when anything was not checked.
    default: "false"
  path:
    description: The checkout to audit.
    default: "."

outputs:
  report:
    description: The path of the JSON report.
    value: ${{ steps.verify.outputs.report }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.verify.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install carrycheck
      shell: bash
      # -I keeps Python from importing anything out of the checkout, which may be a stranger's.
      run: |
        python3 -I -m venv "$RUNNER_TEMP/carrycheck"
        "$RUNNER_TEMP/carrycheck/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Verify
      id: verify
      shell: bash
      env:
        CARRYCHECK_TOKEN: ${{ inputs.token }}
        UPSTREAM: ${{ inputs.upstream }}
        COMMENT: ${{ inputs.comment }}
        FAIL_ON: ${{ inputs.fail-on }}
        STRICT: ${{ inputs.strict }}
        CHECKOUT: ${{ inputs.path }}
      run: |
        report="$RUNNER_TEMP/carrycheck.json"
        sarif="$RUNNER_TEMP/carrycheck.sarif"
        printf 'report=%s\nsarif=%s\n' "$report" "$sarif" >> "$GITHUB_OUTPUT"
        flags=(--repo "$CHECKOUT" --fetch --fail-on "$FAIL_ON")
        flags+=(--format github --format "json=$report" --format "sarif=$sarif")
        if [[ -n $UPSTREAM ]]; then flags+=(--upstream-url "$UPSTREAM"); fi
        if [[ $STRICT == true ]]; then flags+=(--strict); fi
        if [[ $COMMENT == true && $GITHUB_EVENT_NAME == pull_request* ]]; then flags+=(--comment); fi
        "$RUNNER_TEMP/carrycheck/bin/carrycheck" verify "${flags[@]}"
