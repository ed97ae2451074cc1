# A patch for Argo CD's ConfigMap argocd-cm. One script serves every kind, and needs none of Lua's libraries.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.remit.dev_WorkflowRun: &health |
    local status = obj.status or {}
    if status.conditions == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Remit's operator"}
    end

    local holds, ready = {}, {}
    for _, condition in ipairs(status.conditions) do
      holds[condition.type] = condition.status == "True"
      if condition.type == "Ready" then
        ready = condition
      end
    end

    local health = "Progressing"
    if holds.Stalled then
      health = "Degraded"
    -- A laptop that is asleep, or not yet paired, must not hold up a sync.
    elseif holds.Ready or ready.reason == "Offline" or ready.reason == "Unpaired" then
      health = "Healthy"
    elseif ready.reason == "AwaitingApproval" or ready.reason == "DeadLettered" or ready.reason == "Suspended" then
      health = "Suspended"
    end
    return {status = health, message = ready.message}
  resource.customizations.health.remit.dev_Workflow: *health
  resource.customizations.health.remit.dev_AgentRole: *health
  resource.customizations.health.remit.dev_Decision: *health
  resource.customizations.health.remit.dev_RunnerBinding: *health
