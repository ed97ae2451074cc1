name: Remit
description: Runs a Remit workflow on a cluster and waits for it. It needs remit and jq on PATH, and a kubeconfig.

inputs:
  workflow:
    description: The Workflow.
    required: true
  namespace:
    description: Its namespace. By default, the kubeconfig's.
    default: ""
  input:
    description: The run's input, as JSON or YAML.
    default: "{}"
  key:
    description: A job that comes with the same key finds the same run. By default, one that a re-run of this step has too.
    default: ""
  fail-on:
    description: Verdicts that fail the step, one on each line.
    default: ""
  through-gates:
    description: If true, the step goes on waiting while a person decides. Otherwise it fails then.
    default: "false"
  commit-status:
    description: A connection through which the operator shows the run on the commit.
    default: ""
  commit:
    description: That commit.
    default: ${{ github.event.pull_request.head.sha || github.sha }}

outputs:
  run:
    description: The run's name.
    value: ${{ steps.submit.outputs.run }}
  phase:
    description: Where it stands.
    value: ${{ steps.submit.outputs.phase }}
  verdict:
    description: Its verdict, if it has one.
    value: ${{ steps.submit.outputs.verdict }}
  outputs:
    description: Its outputs as JSON, if they are at most 64 KiB. Otherwise null.
    value: ${{ steps.submit.outputs.outputs }}

runs:
  using: composite
  steps:
    # Inputs go by the environment, since an expression in `run` would be read as code.
    - id: submit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/submit"
      env:
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_INPUT: ${{ inputs.input }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_THROUGH_GATES: ${{ inputs.through-gates }}
        INPUT_COMMIT_STATUS: ${{ inputs.commit-status }}
        INPUT_COMMIT: ${{ inputs.commit }}
