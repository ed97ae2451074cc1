# A patch for a Flux Kustomization that has `wait: true`. Without it, an object that has no status yet counts as ready.
spec:
  healthCheckExprs:
    - apiVersion: remit.dev/v1alpha1
      kind: WorkflowRun
      failed: &stalled status.conditions.exists(it, it.type == 'Stalled' && it.status == 'True')
      current: &ready status.conditions.exists(it, it.type == 'Ready' && it.status == 'True')
    - {apiVersion: remit.dev/v1alpha1, kind: Workflow, failed: *stalled, current: *ready}
    - {apiVersion: remit.dev/v1alpha1, kind: AgentRole, failed: *stalled, current: *ready}
    - {apiVersion: remit.dev/v1alpha1, kind: Decision, failed: *stalled, current: *ready}
    # A laptop that is asleep, or not yet paired, must not hold up what depends on it.
    - apiVersion: remit.dev/v1alpha1
      kind: RunnerBinding
      failed: *stalled
      current: status.conditions.exists(it, it.type == 'Ready' && (it.status == 'True' || it.reason in ['Offline', 'Unpaired']))
