name: preapply
description: Check, review or publish a preapply project, with no server.
branding: { icon: git-branch, color: blue }

inputs:
  command:
    description: check, diff or publish. The last two need a checkout with fetch-depth 0.
    default: check
  environment:
    description: Only this environment.
    default: ""
  base:
    description: For diff, the revision to compare with.
    default: ${{ github.event.pull_request.base.sha || 'HEAD^' }}
  working-directory:
    description: The folder that holds preapply.yaml.
    default: .

outputs:
  review:
    description: For diff, the path of the review as Markdown. It is also the job's summary.
    value: ${{ steps.run.outputs.review }}

runs:
  using: composite
  steps:
    - name: Build preapply
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build

    # Inputs arrive as variables, so that none is ever read as shell code.
    - id: run
      name: Run preapply
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PREAPPLY: ${{ github.action_path }}/dist/preapply.js
        COMMAND: ${{ inputs.command }}
        ENVIRONMENT: ${{ inputs.environment }}
        BASE: ${{ inputs.base }}
      run: |
        flags=()
        if [ -n "$ENVIRONMENT" ]; then flags=(--env "$ENVIRONMENT"); fi
        case "$COMMAND" in
          check) node "$PREAPPLY" check --format github "${flags[@]}" ;;
          publish) node "$PREAPPLY" publish "${flags[@]}" ;;
          diff)
            review="$RUNNER_TEMP/preapply-review.md"
            echo "review=$review" >> "$GITHUB_OUTPUT"
            status=0
            node "$PREAPPLY" diff --format markdown "${flags[@]}" -- "$BASE" HEAD > "$review" || status=$?
            cat "$review" >> "$GITHUB_STEP_SUMMARY"
            exit "$status"
            ;;
          *) echo "::error::The command must be check, diff or publish."; exit 2 ;;
        esac
