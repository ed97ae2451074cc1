apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: announcer
spec:
  mission: Tell customers about the change in two plain sentences. If there is feedback, follow it.
  inputs:
    - {name: change}
    - {name: feedback, required: false}
  outputs:
    - {name: note, kind: markdown}
  # This stand-in needs no key, and only repeats the change. For a model, set ANTHROPIC_API_KEY and replace it with:
  # worker: {type: model, model: claude-haiku-4-5, apiKeyRef: {name: model-keys}}
  worker: {type: command, command: [sh, -c, 'cut -d\" -f4 "$REMIT_INPUT" > "$REMIT_OUTPUT/note"']}
