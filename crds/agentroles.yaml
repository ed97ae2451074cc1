# Generated from operator/api by tests/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentroles.remit.dev
spec:
  group: remit.dev
  names:
    categories:
    - remit
    kind: AgentRole
    plural: agentroles
    shortNames:
    - arole
    singular: agentrole
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.worker.type
      name: Worker
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.summary
      name: Summary
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          One job, described so that an agent could do it cold, with the contract that
          its work must meet.
        properties:
          spec:
            description: One job, described so that an agent could do it cold.
            properties:
              budget:
                description: The most that one attempt may use.
                nullable: true
                properties:
                  maxCostUsd:
                    description: "Dollars. Default: 1.00 for a model and 5.00 for a native agent, or what is left of the envelope."
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]{1,6})?$
                    type: string
                  maxTokens:
                    description: "Tokens, in and out. Default: 200,000 for a model, 2,000,000 with tools and 10,000,000 for a native agent, or what is left of the envelope."
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxTurns:
                    description: "Answers from a model, counting those asked again for a broken contract. Default: 3 for a model, 50 with tools and 200 for a native agent."
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              enabled:
                description: If false, nodes that use the role are skipped. Default true.
                nullable: true
                type: boolean
              escalation:
                description: When people take the work over.
                nullable: true
                properties:
                  after:
                    description: How long an attempt may take before it is stopped and handed over.
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  approvers:
                    description: "Who takes over. Default: the workflow's `deadLetter.reviewers`, or else any person who may create Decisions."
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
                  timeout:
                    description: "How long to wait for them before the node fails. Default: as long as the run may last."
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                required:
                - after
                type: object
              evidence:
                description: What it must show for its claims.
                items:
                  type: string
                type: array
              guardrails:
                description: What it must never do.
                items:
                  type: string
                type: array
              inputs:
                description: What it is given, by the names in a node's `with`.
                items:
                  description: One thing that a role is given.
                  properties:
                    description:
                      description: What it holds, for the prompt.
                      nullable: true
                      type: string
                    name:
                      description: Its name in a node's `with`.
                      type: string
                    required:
                      description: Whether a node must give it. Default true.
                      nullable: true
                      type: boolean
                  required:
                  - name
                  type: object
                type: array
              instructions:
                description: Further instructions, last in the prompt.
                nullable: true
                type: string
              mcpServers:
                description: Servers of further tools.
                items:
                  description: >-
                    A server of tools, by `command` or `url`. The runner is its client, so the
                    agent never holds its credentials.
                  properties:
                    command:
                      description: A program in the worker's image that speaks over standard input and output.
                      items:
                        type: string
                      type: array
                    credentials:
                      description: "For `url`: headers with secret values."
                      items:
                        description: A header whose value comes from a Secret.
                        properties:
                          header:
                            description: The header, such as `Authorization`.
                            type: string
                          prefix:
                            description: Text before the secret, such as `Bearer ` with its space.
                            nullable: true
                            type: string
                          secretKeyRef:
                            description: The secret.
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
                        - header
                        - secretKeyRef
                        type: object
                      type: array
                    env:
                      description: "For `command`: environment variables."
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
                    name:
                      description: "Its name in `permissions.tools`, as `NAME/TOOL`: lower-case letters, digits and `-`."
                      type: string
                    provides:
                      description: The capabilities that its tools give.
                      items:
                        description: A capability that tools give. A call of one that succeeds is evidence of it.
                        properties:
                          capability:
                            description: The capability.
                            enum:
                            - ReadSources
                            - WriteFiles
                            - Search
                            - Network
                            - Browser
                            type: string
                          tools:
                            description: The tools.
                            items:
                              type: string
                            type: array
                        required:
                        - capability
                        type: object
                      type: array
                    url:
                      description: A server that speaks streamable HTTP.
                      nullable: true
                      type: string
                  required:
                  - name
                  type: object
                type: array
              memory:
                description: >-
                  Shows it episodes of its earlier runs in this namespace. Only a role that has
                  this leaves any.
                nullable: true
                properties:
                  about:
                    description: >-
                      Inputs that say what the work is about. Their first 300 bytes are kept,
                      compared by words, and shown to later runs.
                    items:
                      type: string
                    type: array
                  episodes:
                    description: The most that one attempt is shown, from 1 to 10.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  maxAge:
                    description: "The age past which an episode is not shown. Default: none."
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  same:
                    description: >-
                      Inputs that must have been the same, such as a repository. Only a digest of
                      them is kept.
                    items:
                      type: string
                    type: array
                required:
                - episodes
                type: object
              mission:
                description: What the job is for.
                nullable: true
                type: string
              opinions:
                description: Preferences that a team can switch off one by one.
                items:
                  description: A preference about how the job is done.
                  properties:
                    enabled:
                      description: If false, it is left out of the prompt. Default true.
                      nullable: true
                      type: boolean
                    guidance:
                      description: The preference.
                      type: string
                    name:
                      description: Its name, unique in the role.
                      type: string
                    origin:
                      description: Whose it is, such as `catalog` or `org`; the prompt says so.
                      nullable: true
                      type: string
                    originDigest:
                      description: >-
                        The digest of the title and guidance as `origin` wrote them. Once they are
                        edited, the origin counts as `org`.
                      nullable: true
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    title:
                      description: "Its heading in the prompt. Default: its name."
                      nullable: true
                      type: string
                  required:
                  - guidance
                  - name
                  type: object
                type: array
              outputs:
                description: What it hands back.
                items:
                  description: One thing that a worker hands back.
                  properties:
                    description:
                      description: What it holds, for the prompt.
                      nullable: true
                      type: string
                    fetched:
                      description: "For a `json` output: the runner writes it, as a list of the `url` and `text` of each page that `fetch` gave."
                      type: boolean
                    keep:
                      description: "For a `file` or `directory`: it stays on the paired machine that made it, and the nodes that read it run there."
                      type: boolean
                    kind:
                      description: Its form.
                      enum:
                      - json
                      - text
                      - markdown
                      - file
                      - directory
                      type: string
                    maxBytes:
                      description: Its largest size. Default 1 MiB for a value, 1 GiB for a file or directory.
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                    name:
                      description: Its name, and its entry in the folder `REMIT_OUTPUT`.
                      type: string
                    required:
                      description: Whether it must be there. Default true.
                      nullable: true
                      type: boolean
                    schema:
                      description: A JSON Schema for a `json`, `text` or `markdown` output.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - kind
                  - name
                  type: object
                type: array
              permissions:
                description: What it may do.
                nullable: true
                properties:
                  cluster:
                    description: >-
                      What it may do in the run's namespace, with a token that ends with the attempt.
                      The author must hold these rights.
                    items:
                      description: Verbs on resources of the run's namespace, as in a Role.
                      properties:
                        apiGroups:
                          description: "Such as `apps`. Default: the core group."
                          items:
                            type: string
                          type: array
                        resourceNames:
                          description: Only the objects with these names.
                          items:
                            type: string
                          type: array
                        resources:
                          description: Such as `pods` or `pods/log`.
                          items:
                            type: string
                          type: array
                        verbs:
                          description: Such as `get` or `list`.
                          items:
                            type: string
                          type: array
                      type: object
                    type: array
                  egress:
                    description: "Hosts, as `example.com`, `*.example.com`, `host:8080` or `*`. Default: none for an agent or a model, any for a command."
                    nullable: true
                    properties:
                      allow:
                        description: What is allowed, in place of the default.
                        items:
                          type: string
                        nullable: true
                        type: array
                      deny:
                        description: What is not, whatever allows it.
                        items:
                          type: string
                        type: array
                    type: object
                  git:
                    description: What it may do in the workspace's repository.
                    nullable: true
                    properties:
                      paths:
                        description: "The files that it may change, as globs such as `src/**`. Default: all. Any other change is a Scope failure."
                        nullable: true
                        properties:
                          allow:
                            description: What is allowed, in place of the default.
                            items:
                              type: string
                            nullable: true
                            type: array
                          deny:
                            description: What is not, whatever allows it.
                            items:
                              type: string
                            type: array
                        type: object
                      scope:
                        description: How much of the repository a worker gets.
                        enum:
                        - None
                        - Read
                        - Write
                        nullable: true
                        type: string
                    type: object
                  merge:
                    description: "Only false: no worker holds a credential that can publish. A `merge` effect does that, after a gate."
                    nullable: true
                    type: boolean
                  tools:
                    description: "Of `read`, `edit`, `shell`, `search`, `fetch`, `ask`, `SERVER/TOOL` and `SERVER/*`. Default: the role's MCP servers and, for a native agent, `read`, `edit`, `shell` and, if the workflow has `questions`, `ask`."
                    nullable: true
                    properties:
                      allow:
                        description: What is allowed, in place of the default.
                        items:
                          type: string
                        nullable: true
                        type: array
                      deny:
                        description: What is not, whatever allows it.
                        items:
                          type: string
                        type: array
                    type: object
                  unconfined:
                    description: "Run a native agent with the rights of the runner's user, as a machine without Landlock must. It needs `egress: {allow: [\"*\"]}`."
                    type: boolean
                type: object
              requires:
                description: What its worker must be capable of.
                nullable: true
                properties:
                  capabilities:
                    description: The capabilities. Status shows the signals of each.
                    items:
                      description: Something that a worker may be capable of.
                      enum:
                      - ReadSources
                      - WriteFiles
                      - Search
                      - Network
                      - Browser
                      type: string
                    type: array
                  enrol:
                    description: "With `strict`: if only evidence of Search is lacking, start, and fail unless this job gives it."
                    type: boolean
                  maxAge:
                    description: The age past which evidence is stale. Default 7d.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  strict:
                    description: >-
                      Fail before the work starts unless each is available, permitted and evidenced.
                      Otherwise the log warns.
                    type: boolean
                type: object
              responsibilities:
                description: What the agent must do.
                items:
                  type: string
                type: array
              skills:
                description: >-
                  Other AgentRoles, with no worker, whose instructions, tools, hosts and MCP
                  servers it adds to its own.
                items:
                  type: string
                type: array
              successCriteria:
                description: What success means. A criterion with a `check` is enforced.
                items:
                  description: One part of what success means.
                  properties:
                    check:
                      description: CEL over `input`, `outputs` and `verdict` that must be true.
                      nullable: true
                      type: string
                    name:
                      description: Its name in status.
                      type: string
                    statement:
                      description: The criterion in words, for the prompt.
                      type: string
                  required:
                  - name
                  - statement
                  type: object
                type: array
              summary:
                description: The job in one line.
                nullable: true
                type: string
              triggers:
                description: What starts runs of the role alone.
                items:
                  description: >-
                    One way in which runs start. It has exactly one of `schedule`, `event`,
                    `change` and `request`.
                  properties:
                    change:
                      description: "On every change: a pull request that is opened or pushed to, and a push to the default branch."
                      nullable: true
                      properties:
                        connection:
                          description: "The connection that must deliver it, unless `remit emit` does. Default: any in the namespace."
                          nullable: true
                          type: string
                        repository:
                          description: "The repository that it must be about, as `owner/name`. Default: any."
                          nullable: true
                          type: string
                        senders:
                          description: Whose events count.
                          enum:
                          - Members
                          - Anyone
                          nullable: true
                          type: string
                        users:
                          description: >-
                            Users of the forge who count as members, where its payloads do not show that
                            they are.
                          items:
                            type: string
                          type: array
                      type: object
                    commitStatus:
                      description: >-
                        Shows how the run stands on the commit that a forge's event is about. The
                        connection needs a `url` and a `token`.
                      nullable: true
                      properties:
                        failOn:
                          description: Verdicts with which a run that succeeds still shows as a failure.
                          items:
                            type: string
                          type: array
                      type: object
                    event:
                      description: On events of some types.
                      nullable: true
                      properties:
                        connection:
                          description: "The connection that must deliver it, unless `remit emit` does. Default: any in the namespace."
                          nullable: true
                          type: string
                        repository:
                          description: "The repository that it must be about, as `owner/name`. Default: any."
                          nullable: true
                          type: string
                        senders:
                          description: Whose events count.
                          enum:
                          - Members
                          - Anyone
                          nullable: true
                          type: string
                        types:
                          description: Such as `issue.opened` or `ci.failed`.
                          items:
                            type: string
                          type: array
                        users:
                          description: >-
                            Users of the forge who count as members, where its payloads do not show that
                            they are.
                          items:
                            type: string
                          type: array
                      type: object
                    key:
                      description: CEL over `event`. Only runs with the same key overlap.
                      nullable: true
                      type: string
                    maxPerHour:
                      description: The most runs that it starts in an hour. Default 60.
                      format: int64
                      maximum: 4294967295.0
                      minimum: 0.0
                      nullable: true
                      type: integer
                    name:
                      description: "Its name, unique in the list: at most 30 lower-case letters, digits and `-`."
                      type: string
                    overlap:
                      description: What a trigger does while its last run has not ended.
                      enum:
                      - Allow
                      - Skip
                      - Replace
                      nullable: true
                      type: string
                    request:
                      description: "On request: a comment that starts with `/remit` and this trigger's name, or `remit emit request`."
                      nullable: true
                      properties:
                        connection:
                          description: "The connection that must deliver it, unless `remit emit` does. Default: any in the namespace."
                          nullable: true
                          type: string
                        repository:
                          description: "The repository that it must be about, as `owner/name`. Default: any."
                          nullable: true
                          type: string
                        senders:
                          description: Whose events count.
                          enum:
                          - Members
                          - Anyone
                          nullable: true
                          type: string
                        users:
                          description: >-
                            Users of the forge who count as members, where its payloads do not show that
                            they are.
                          items:
                            type: string
                          type: array
                      type: object
                    schedule:
                      description: At set times.
                      nullable: true
                      properties:
                        cron:
                          description: Minute, hour, day of the month, month and day of the week; or such as `@daily`.
                          type: string
                        missed:
                          description: What becomes of times that a schedule has missed.
                          enum:
                          - RunLatest
                          - Skip
                          nullable: true
                          type: string
                        timeZone:
                          description: An IANA name, such as `Europe/Berlin`. Default UTC.
                          nullable: true
                          type: string
                      required:
                      - cron
                      type: object
                    suspend:
                      description: While true, it starts nothing, and it does not catch up afterwards.
                      type: boolean
                    when:
                      description: CEL over `event`. If false, nothing starts.
                      nullable: true
                      type: string
                    with:
                      additionalProperties:
                        type: string
                      description: "Name to CEL over `event`: the run's input."
                      type: object
                  required:
                  - name
                  type: object
                type: array
              verdicts:
                description: The words that it may end with. If there are any, it must give one.
                items:
                  description: A word that a worker may end with.
                  properties:
                    class:
                      description: The kind of a failure, which chooses the recovery.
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
                      nullable: true
                      type: string
                    description:
                      description: When to give it, for the prompt.
                      nullable: true
                      type: string
                    fails:
                      description: Whether it fails the node. The node keeps its outputs.
                      type: boolean
                    name:
                      description: The word.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              worker:
                description: "What does the job, unless the node names another. Default: one from the workflow's `routing`."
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
          status:
            description: Whether the role can be used.
            nullable: true
            properties:
              conditions:
                description: Ready; Reconciling while a skill is missing; Stalled while it is invalid.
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
              differsFromCatalog:
                description: "For a copy of one of the catalog's roles: whether it has been edited."
                nullable: true
                type: boolean
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              triggers:
                description: What each trigger has done.
                items:
                  description: What a trigger has done.
                  properties:
                    hour:
                      description: What counts towards `maxPerHour`.
                      nullable: true
                      properties:
                        runs:
                          description: The runs started since.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          type: integer
                        since:
                          description: When it began.
                          format: date-time
                          type: string
                      required:
                      - runs
                      - since
                      type: object
                    lastRun:
                      description: The latest run that it started.
                      nullable: true
                      type: string
                    live:
                      additionalProperties:
                        description: A run that a trigger's next may overlap.
                        properties:
                          name:
                            description: Its name.
                            type: string
                          time:
                            description: When its event came, or its schedule was due.
                            format: date-time
                            type: string
                        required:
                        - name
                        - time
                        type: object
                      description: >-
                        By key, its runs that had not ended when it last fired. Empty if they may
                        overlap.
                      type: object
                    name:
                      description: The trigger.
                      type: string
                    schedule:
                      description: For a schedule, how far it has got.
                      nullable: true
                      properties:
                        next:
                          description: When it is next due. Unset while it is suspended.
                          format: date-time
                          nullable: true
                          type: string
                        of:
                          description: >-
                            The cron expression and zone that this is about. If they change, it begins
                            afresh.
                          type: string
                        through:
                          description: Each time up to this one has started a run or been skipped.
                          format: date-time
                          type: string
                      required:
                      - of
                      - through
                      type: object
                    skipped:
                      default: 0
                      description: How often it was due and started nothing.
                      format: int64
                      minimum: 0.0
                      type: integer
                    skips:
                      description: The latest of those times, oldest first.
                      items:
                        description: A time at which a trigger started nothing.
                        properties:
                          message:
                            description: The `reason`, in words.
                            type: string
                          reason:
                            description: Why not.
                            enum:
                            - Suspended
                            - Missed
                            - Overlap
                            - RateLimited
                            - NotAMember
                            - Failed
                            type: string
                          time:
                            description: When it was due.
                            format: date-time
                            type: string
                        required:
                        - message
                        - reason
                        - time
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                type: array
            type: object
        required:
        - spec
        title: AgentRole
        type: object
    served: true
    storage: true
    subresources:
      status: {}
