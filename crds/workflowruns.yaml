# Generated from operator/api by tests/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workflowruns.remit.dev
spec:
  group: remit.dev
  names:
    categories:
    - remit
    kind: WorkflowRun
    plural: workflowruns
    shortNames:
    - wfr
    singular: workflowrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workflowRef.name
      name: Workflow
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.usage.costUsd
      name: Cost
      type: string
    - jsonPath: .status.waitingFor
      name: Waiting for
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.roleRef.name
      name: Role
      priority: 1
      type: string
    - jsonPath: .status.verdict
      name: Verdict
      priority: 1
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          One execution of a Workflow, pinned to the definitions and input that it
          started with.
        properties:
          spec:
            description: What to run. Only `suspend` and `cancel` can change afterwards.
            properties:
              cancel:
                description: Ends the run and its attempts. It cannot be undone.
                type: boolean
              cause:
                description: The trigger that started it, and on what occasion.
                nullable: true
                properties:
                  commit:
                    description: The full id of the commit.
                    nullable: true
                    type: string
                  event:
                    description: The event's type, or `schedule`.
                    type: string
                  repository:
                    description: The repository, as `owner/name`.
                    nullable: true
                    type: string
                  sender:
                    description: Whose doing the event was.
                    nullable: true
                    type: string
                  time:
                    description: When the event came, or the schedule was due.
                    format: date-time
                    type: string
                  trigger:
                    description: The trigger that started it.
                    type: string
                  url:
                    description: The page of the issue, pull request or other subject.
                    nullable: true
                    type: string
                required:
                - event
                - time
                - trigger
                type: object
              commitStatus:
                description: A commit on which to show how the run stands.
                nullable: true
                properties:
                  commit:
                    description: The commit's full id.
                    type: string
                  connection:
                    description: The connection, with the API's base `url` and a `token`.
                    type: string
                  failOn:
                    description: Verdicts with which a run that succeeds still shows as a failure.
                    items:
                      type: string
                    type: array
                  forge:
                    description: The API.
                    enum:
                    - GitHub
                    - GitLab
                    type: string
                  repository:
                    description: The repository's path, such as `acme/shop`.
                    type: string
                required:
                - commit
                - connection
                - forge
                - repository
                type: object
              envelope:
                description: Limits tighter than the Workflow's.
                nullable: true
                properties:
                  maxAgentAssignments:
                    description: Attempts by a role or a prompt.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxCostUsd:
                    description: Dollars.
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]{1,6})?$
                    type: string
                  maxDepth:
                    description: Levels of subworkflows; the root is 1.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxElapsed:
                    description: Time from the start, waits for people included.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  maxNodeExecutions:
                    description: Attempts of nodes that run a worker.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxRecoveries:
                    description: Retries, repairs and calls on a supervisor after a failure.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxSessions:
                    description: Workers running at once.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxTokens:
                    description: Model tokens, in and out.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              input:
                description: An object that meets the Workflow's `inputSchema`.
                x-kubernetes-preserve-unknown-fields: true
              overrides:
                description: Other workers, models or efforts for this run's agents. A later entry wins.
                items:
                  description: A change to who does a run's agent work.
                  properties:
                    candidate:
                      description: "For roles that take their worker from a `routing` pool: the name of the one to take."
                      nullable: true
                      type: string
                    effort:
                      description: How hard a model reasons.
                      enum:
                      - low
                      - medium
                      - high
                      nullable: true
                      type: string
                    model:
                      description: Another model, for workers that have one.
                      nullable: true
                      type: string
                    node:
                      description: "The node, as `review` or `subworkflow.review`. Default: every node that runs a role or a prompt."
                      nullable: true
                      type: string
                    worker:
                      description: Another worker. It needs `node`, which must not be required.
                      nullable: true
                      properties:
                        apiKeyRef:
                          description: The Secret with the provider's key. Only the runner holds it.
                          nullable: true
                          properties:
                            key:
                              description: "The key in it. Default: `ANTHROPIC_API_KEY`, `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider."
                              nullable: true
                              type: string
                            name:
                              description: The Secret.
                              type: string
                            optional:
                              description: Whether the work may start without it.
                              type: boolean
                          required:
                          - name
                          type: object
                        command:
                          description: "For `command` and `acp`: the program and its arguments. No shell is implied. For another native agent: a program in place of its own."
                          items:
                            type: string
                          type: array
                        effort:
                          description: How hard a model reasons.
                          enum:
                          - low
                          - medium
                          - high
                          nullable: true
                          type: string
                        endpoint:
                          description: >-
                            The base URL of a compatible API, with its version, such as
                            `http://llm:8080/v1`.
                          nullable: true
                          type: string
                        env:
                          description: "For a program: environment variables."
                          items:
                            description: An environment variable, with either `value` or `valueFrom`.
                            properties:
                              name:
                                description: Its name.
                                type: string
                              value:
                                description: Its value, as it stands.
                                nullable: true
                                type: string
                              valueFrom:
                                description: Where its secret value comes from.
                                nullable: true
                                properties:
                                  secretKeyRef:
                                    description: A key of a Secret in the run's namespace.
                                    properties:
                                      key:
                                        description: The key in it.
                                        type: string
                                      name:
                                        description: The Secret.
                                        type: string
                                      optional:
                                        description: Whether the work may start without it.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                required:
                                - secretKeyRef
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        exitCodes:
                          description: "For `command`: the failure class of exit codes. Any other but 0 is Logic."
                          items:
                            description: The failure class of one exit code.
                            properties:
                              class:
                                description: The class that it means.
                                enum:
                                - Environment
                                - Retrieval
                                - Tests
                                - MergeConflict
                                - Timeout
                                - Budget
                                - Permission
                                - Scope
                                - Contract
                                - Logic
                                type: string
                              code:
                                description: The exit code.
                                format: int64
                                maximum: 255.0
                                minimum: 0.0
                                type: integer
                            required:
                            - class
                            - code
                            type: object
                          type: array
                        image:
                          description: "The container image. Default: the installation's for this type. With no cluster, programs run on the machine itself."
                          nullable: true
                          type: string
                        login:
                          description: "For `claude-code` and `codex`: use the machine's own subscription login. Cost is then only reported, not limited."
                          type: boolean
                        model:
                          description: The model's name at its provider.
                          nullable: true
                          type: string
                        provider:
                          description: A model API.
                          enum:
                          - anthropic
                          - openai
                          - gemini
                          nullable: true
                          type: string
                        type:
                          description: The kind of worker.
                          enum:
                          - command
                          - model
                          - claude-code
                          - codex
                          - antigravity
                          - acp
                          type: string
                      required:
                      - type
                      type: object
                  type: object
                type: array
              retryOf:
                description: An earlier run whose finished work this one reuses.
                nullable: true
                properties:
                  from:
                    description: A node to run again whatever its checkpoint says, with all that follows it.
                    nullable: true
                    type: string
                  run:
                    description: Its name, in this namespace.
                    type: string
                required:
                - run
                type: object
              roleRef:
                description: An AgentRole to run alone, with `input` as its `with`.
                nullable: true
                properties:
                  name:
                    description: Its name.
                    type: string
                required:
                - name
                type: object
              skip:
                description: Nodes to skip. Required nodes and approval gates cannot be.
                items:
                  type: string
                type: array
              suspend:
                description: >-
                  While true, nothing new starts. Running attempts finish, and deadlines still
                  pass.
                type: boolean
              workflowRef:
                description: The Workflow. Give this or `roleRef`.
                nullable: true
                properties:
                  name:
                    description: Its name.
                    type: string
                  revision:
                    description: "One of its `status.revisions`. Default: what it is when the run starts."
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: "workflowRef cannot be changed: create another run"
              rule: "has(self.workflowRef) ? has(oldSelf.workflowRef) && self.workflowRef == oldSelf.workflowRef : !has(oldSelf.workflowRef)"
            - message: "roleRef cannot be changed: create another run"
              rule: "has(self.roleRef) ? has(oldSelf.roleRef) && self.roleRef == oldSelf.roleRef : !has(oldSelf.roleRef)"
            - message: "envelope cannot be changed: create another run"
              rule: "has(self.envelope) ? has(oldSelf.envelope) && self.envelope == oldSelf.envelope : !has(oldSelf.envelope)"
            - message: "skip cannot be changed: create another run"
              rule: "has(self.skip) ? has(oldSelf.skip) && self.skip == oldSelf.skip : !has(oldSelf.skip)"
            - message: "overrides cannot be changed: create another run"
              rule: "has(self.overrides) ? has(oldSelf.overrides) && self.overrides == oldSelf.overrides : !has(oldSelf.overrides)"
            - message: "retryOf cannot be changed: create another run"
              rule: "has(self.retryOf) ? has(oldSelf.retryOf) && self.retryOf == oldSelf.retryOf : !has(oldSelf.retryOf)"
            - message: "commitStatus cannot be changed: create another run"
              rule: "has(self.commitStatus) ? has(oldSelf.commitStatus) && self.commitStatus == oldSelf.commitStatus : !has(oldSelf.commitStatus)"
            - message: "cause cannot be changed: create another run"
              rule: "has(self.cause) ? has(oldSelf.cause) && self.cause == oldSelf.cause : !has(oldSelf.cause)"
            - message: cancel cannot be undone
              rule: "!has(oldSelf.cancel) || !oldSelf.cancel || has(self.cancel) && self.cancel"
          status:
            description: Where a run stands.
            nullable: true
            properties:
              conditions:
                description: >-
                  Ready and Succeeded, both Unknown until it ends; Reconciling until then;
                  Stalled once it has failed or been cancelled.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              envelope:
                description: The limits in force.
                nullable: true
                properties:
                  maxAgentAssignments:
                    description: Attempts by a role or a prompt.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxCostUsd:
                    description: Dollars.
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]{1,6})?$
                    type: string
                  maxDepth:
                    description: Levels of subworkflows; the root is 1.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxElapsed:
                    description: Time from the start, waits for people included.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  maxNodeExecutions:
                    description: Attempts of nodes that run a worker.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxRecoveries:
                    description: Retries, repairs and calls on a supervisor after a failure.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxSessions:
                    description: Workers running at once.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxTokens:
                    description: Model tokens, in and out.
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              finishedAt:
                description: When it ended.
                format: date-time
                nullable: true
                type: string
              journal:
                description: The digest of its latest journal segment.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              message:
                description: The `reason`, in words.
                nullable: true
                type: string
              nodes:
                description: >-
                  Each top-level node, and a window on those inside loops and subworkflows, waits
                  for people first.
                items:
                  description: Where one instance of a node stands.
                  properties:
                    agentConfig:
                      description: The executable agent configuration that it found in the repository.
                      nullable: true
                      properties:
                        digest:
                          description: The digest of their manifest, which the attempt's log lists.
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        trusted:
                          description: Whether the workspace's `trustedConfig` has it. If not, they were quarantined.
                          type: boolean
                      required:
                      - digest
                      - trusted
                      type: object
                    artifacts:
                      description: Its stored outputs, and the bundle of its commit.
                      items:
                        description: A stored output.
                        properties:
                          digest:
                            description: The digest of its bytes.
                            pattern: ^sha256:[0-9a-f]{64}$
                            type: string
                          kind:
                            description: Its form.
                            enum:
                            - json
                            - text
                            - markdown
                            - file
                            - directory
                            type: string
                          name:
                            description: The output's name.
                            type: string
                          size:
                            description: Its size in bytes.
                            format: int64
                            minimum: 0.0
                            type: integer
                        required:
                        - digest
                        - kind
                        - name
                        - size
                        type: object
                      type: array
                    attempts:
                      default: 0
                      description: How many attempts it has had.
                      format: int64
                      maximum: 4294967295.0
                      minimum: 0.0
                      type: integer
                    capabilities:
                      description: The signals of the capabilities that its role requires.
                      items:
                        description: The three signals of one capability. None implies another.
                        properties:
                          available:
                            description: Whether the worker has the means. Unset if that could not be checked.
                            nullable: true
                            type: boolean
                          evidencedAt:
                            description: When such a worker was last seen to use it, in this namespace.
                            format: date-time
                            nullable: true
                            type: string
                          name:
                            description: The capability.
                            enum:
                            - ReadSources
                            - WriteFiles
                            - Search
                            - Network
                            - Browser
                            type: string
                          permitted:
                            description: Whether the role's permissions allow it.
                            type: boolean
                        required:
                        - name
                        - permitted
                        type: object
                      type: array
                    changedFiles:
                      description: How many files it changed. Its receipt lists them.
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                    checkpoint:
                      description: Why an earlier result was or was not reused.
                      nullable: true
                      properties:
                        message:
                          description: Why, in words.
                          type: string
                        reused:
                          description: Whether it was.
                          type: boolean
                      required:
                      - message
                      - reused
                      type: object
                    commit:
                      description: The commit that it made or, for a gate, shows.
                      nullable: true
                      type: string
                    costBasis:
                      description: What a cost rests on, from the strongest to the weakest.
                      enum:
                      - Metered
                      - Reserved
                      - Reported
                      nullable: true
                      type: string
                    costUsd:
                      description: Dollars charged, over all attempts.
                      nullable: true
                      pattern: ^[0-9]+(\.[0-9]{1,6})?$
                      type: string
                    criteria:
                      description: How each checked criterion came out.
                      items:
                        description: How one checked criterion came out.
                        properties:
                          name:
                            description: The criterion.
                            type: string
                          passed:
                            description: Whether its check held.
                            type: boolean
                        required:
                        - name
                        - passed
                        type: object
                      type: array
                    decisions:
                      description: The latest Decisions on it.
                      items:
                        description: A Decision that counted.
                        properties:
                          action:
                            description: What it did.
                            enum:
                            - Approve
                            - Reject
                            - Revise
                            - Choose
                            - Retry
                            - Skip
                            - Signal
                            - TopUp
                            - Answer
                            type: string
                          authenticated:
                            description: Whether an API server vouched for that name.
                            type: boolean
                          by:
                            description: Who made it.
                            type: string
                          comment:
                            description: Why, in the words of its author.
                            nullable: true
                            type: string
                          time:
                            description: When it counted.
                            format: date-time
                            type: string
                        required:
                        - action
                        - authenticated
                        - by
                        - time
                        type: object
                      type: array
                    evidenceDigest:
                      description: What a Decision on it must name as `evidence`.
                      nullable: true
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    failure:
                      description: Its latest failure.
                      nullable: true
                      properties:
                        class:
                          description: The kind of failure.
                          enum:
                          - Environment
                          - Retrieval
                          - Tests
                          - MergeConflict
                          - Timeout
                          - Budget
                          - Permission
                          - Scope
                          - Contract
                          - Logic
                          type: string
                        message:
                          description: The cause, in at most 1 KiB.
                          type: string
                      required:
                      - class
                      - message
                      type: object
                    finishedAt:
                      description: When it ended.
                      format: date-time
                      nullable: true
                      type: string
                    iterations:
                      description: For a loop, how far it is.
                      nullable: true
                      properties:
                        finished:
                          description: How many have ended.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          type: integer
                        started:
                          description: How many have started.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          type: integer
                        total:
                          description: How many there are or, with `until`, may be.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          type: integer
                      required:
                      - finished
                      - started
                      - total
                      type: object
                    kept:
                      description: The outputs that are kept there.
                      items:
                        type: string
                      type: array
                    name:
                      description: Its path, such as `review` or `each[2].review`.
                      pattern: ^[\]\[A-Za-z0-9_.:-]+$
                      type: string
                    phase:
                      description: Where it stands.
                      enum:
                      - Queued
                      - Running
                      - AwaitingApproval
                      - DeadLettered
                      - Succeeded
                      - Failed
                      - Cancelled
                      - Skipped
                      type: string
                    receipt:
                      description: The digest of its latest signed receipt.
                      nullable: true
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    routing:
                      description: Which of the workflow's pool was given its latest attempt, and why.
                      nullable: true
                      properties:
                        attempt:
                          description: The number of the attempt.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          type: integer
                        basis:
                          description: What decided.
                          enum:
                          - Explicit
                          - Fallback
                          - Trial
                          - Evidence
                          type: string
                        candidate:
                          description: >-
                            The candidate. There is none if an explicit choice made a worker that the pool
                            does not have.
                          nullable: true
                          type: string
                        evidence:
                          description: What was known of each candidate that has any results.
                          items:
                            description: How one candidate has done in one role.
                            properties:
                              accepted:
                                description: How many of them were accepted.
                                format: int64
                                maximum: 4294967295.0
                                minimum: 0.0
                                type: integer
                              candidate:
                                description: The candidate.
                                type: string
                              costUsd:
                                description: The mean cost of a result, where that is known.
                                nullable: true
                                pattern: ^[0-9]+(\.[0-9]{1,6})?$
                                type: string
                              fromSnapshot:
                                description: Whether the figures are the snapshot's. If not, they are the namespace's own.
                                type: boolean
                              latency:
                                description: The mean time to a result, where that is known.
                                nullable: true
                                pattern: ^([0-9]+(d|h|m|s|ms))+$
                                type: string
                              results:
                                description: How many comparable results there are.
                                format: int64
                                maximum: 4294967295.0
                                minimum: 0.0
                                type: integer
                            required:
                            - accepted
                            - candidate
                            - results
                            type: object
                          type: array
                        fallback:
                          description: The pool's fallback.
                          type: string
                        message:
                          description: The `basis`, in words.
                          type: string
                        shadow:
                          description: The candidate that the policy would have chosen, if too few results counted too.
                          nullable: true
                          type: string
                        snapshotAgeDays:
                          description: How old the snapshot was, in whole days.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                      required:
                      - attempt
                      - basis
                      - fallback
                      - message
                      type: object
                    runner:
                      description: The RunnerBinding of the paired machine that its latest result came from.
                      nullable: true
                      type: string
                    skipReason:
                      description: Why a node was skipped.
                      enum:
                      - ConditionFalse
                      - RoleDisabled
                      - NotChosen
                      - SkippedByRun
                      - SkippedByDecision
                      - GateNotApproved
                      - RunEnded
                      nullable: true
                      type: string
                    startedAt:
                      description: When it started.
                      format: date-time
                      nullable: true
                      type: string
                    tokens:
                      description: Tokens charged, over all attempts.
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                    verdict:
                      description: The word that it ended with.
                      nullable: true
                      type: string
                    waiting:
                      description: What it waits for.
                      nullable: true
                      properties:
                        actions:
                          description: What a Decision may do now.
                          items:
                            description: What a Decision does.
                            enum:
                            - Approve
                            - Reject
                            - Revise
                            - Choose
                            - Retry
                            - Skip
                            - Signal
                            - TopUp
                            - Answer
                            type: string
                          type: array
                        approvers:
                          description: Who may make it.
                          nullable: true
                          properties:
                            groups:
                              description: Group names.
                              items:
                                type: string
                              type: array
                            users:
                              description: User names.
                              items:
                                type: string
                              type: array
                          type: object
                        deadline:
                          description: When the wait ends by itself.
                          format: date-time
                          nullable: true
                          type: string
                        message:
                          description: The `reason`, in words.
                          type: string
                        reason:
                          description: What it waits for.
                          enum:
                          - Capacity
                          - Branch
                          - Suspended
                          - Executor
                          - Backoff
                          - Delay
                          - Signal
                          - Object
                          - Event
                          - Store
                          - Approval
                          - DeadLetter
                          - Question
                          - Escalation
                          - TopUp
                          type: string
                        subject:
                          description: >-
                            For a gate, its `with` values, or the size of each that is too large. For a
                            question, its text.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - message
                      - reason
                      type: object
                  required:
                  - name
                  - phase
                  type: object
                type: array
              notify:
                description: The `notify` of the Workflow that it is pinned to.
                items:
                  description: Messages to one connection.
                  properties:
                    about:
                      description: "What to tell of. Default: everything."
                      items:
                        description: What a message tells of.
                        enum:
                        - Gate
                        - DeadLetter
                        - Succeeded
                        - Failed
                        - Cancelled
                        type: string
                      type: array
                    connection:
                      description: The connection, whose `url` they are posted to.
                      type: string
                    format:
                      description: The form of a message.
                      enum:
                      - Webhook
                      - Slack
                      nullable: true
                      type: string
                  required:
                  - connection
                  type: object
                type: array
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              outputs:
                description: The workflow's outputs, once it has succeeded, if they are at most 64 KiB.
                x-kubernetes-preserve-unknown-fields: true
              outputsArtifact:
                description: The outputs as a stored artifact, when they are too large to show here.
                nullable: true
                properties:
                  digest:
                    description: The digest of its bytes.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  kind:
                    description: Its form.
                    enum:
                    - json
                    - text
                    - markdown
                    - file
                    - directory
                    type: string
                  name:
                    description: The output's name.
                    type: string
                  size:
                    description: Its size in bytes.
                    format: int64
                    minimum: 0.0
                    type: integer
                required:
                - digest
                - kind
                - name
                - size
                type: object
              phase:
                default: Queued
                description: >-
                  Where it stands. It reads AwaitingApproval or DeadLettered when only a person
                  can move it.
                enum:
                - Queued
                - Running
                - AwaitingApproval
                - DeadLettered
                - Succeeded
                - Failed
                - Cancelled
                - Skipped
                type: string
              plan:
                description: >-
                  The digest of the plan that it is pinned to, as in its Workflow's
                  `status.revisions`.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              progress:
                description: Finished top-level nodes, out of all.
                nullable: true
                type: string
              reason:
                description: Why a run failed or does not move.
                enum:
                - MissingReference
                - Invalid
                - Suspended
                - NodeFailed
                - Rejected
                - ApprovalTimedOut
                - EnvelopeExceeded
                - OutputsFailed
                - Cancelled
                - Restored
                nullable: true
                type: string
              record:
                description: >-
                  Once it has been compacted or restored, the UID of the record that holds its
                  nodes and outputs.
                nullable: true
                type: string
              startedAt:
                description: When it was pinned.
                format: date-time
                nullable: true
                type: string
              supervision:
                description: The latest moves of its supervisors.
                items:
                  description: One move of a supervisor.
                  properties:
                    move:
                      description: Its verdict, such as APPROVE or REVISE.
                      type: string
                    node:
                      description: The node that it judged at.
                      pattern: ^[\]\[A-Za-z0-9_.:-]+$
                      type: string
                    reason:
                      description: Its output `reason`.
                      type: string
                    role:
                      description: Its role.
                      type: string
                    time:
                      description: When it made the move.
                      format: date-time
                      type: string
                  required:
                  - move
                  - node
                  - reason
                  - role
                  - time
                  type: object
                type: array
              usage:
                description: What it has used.
                nullable: true
                properties:
                  agentAssignments:
                    default: 0
                    description: Attempts by a role or a prompt.
                    format: int64
                    minimum: 0.0
                    type: integer
                  costUsd:
                    default: "0.00"
                    description: Dollars charged.
                    pattern: ^[0-9]+(\.[0-9]{1,6})?$
                    type: string
                  nodeExecutions:
                    default: 0
                    description: Attempts of nodes that run a worker.
                    format: int64
                    minimum: 0.0
                    type: integer
                  recoveries:
                    default: 0
                    description: Retries, repairs and calls on a supervisor.
                    format: int64
                    minimum: 0.0
                    type: integer
                  reservedTokens:
                    default: 0
                    description: Tokens held for running attempts.
                    format: int64
                    minimum: 0.0
                    type: integer
                  reservedUsd:
                    default: "0.00"
                    description: Dollars held for running attempts.
                    pattern: ^[0-9]+(\.[0-9]{1,6})?$
                    type: string
                  sessions:
                    default: 0
                    description: Workers running now.
                    format: int64
                    minimum: 0.0
                    type: integer
                  tokens:
                    default: 0
                    description: Tokens charged.
                    format: int64
                    minimum: 0.0
                    type: integer
                type: object
              verdict:
                description: The workflow's verdict, once it has succeeded.
                nullable: true
                type: string
              waitingFor:
                description: The most pressing wait, with its deadline.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: WorkflowRun
        type: object
    served: true
    storage: true
    subresources:
      status: {}
