# Generated from charts/remit by tests/generate.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    pod-security.kubernetes.io/enforce: restricted
  name: remit-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accessrequests.remit.dev
spec:
  group: remit.dev
  names:
    kind: AccessRequest
    plural: accessrequests
    singular: accessrequest
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: How the remit CLI asks to read a run's logs and artifacts, to
          send an event, or to list or forget episodes. It is created as a dry run,
          never stored.
        properties:
          spec:
            description: A request to read one run's logs and artifacts, to send one
              event, or to list or forget episodes.
            properties:
              emit:
                description: In place of reading, to send the event that has this
                  digest. It takes the verb `create` on `workflows/events`.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              grant:
                description: Admission's answer, if the caller has the right. To read,
                  that is `get` on `workflowruns/log`.
                nullable: true
                properties:
                  path:
                    description: The path on the API server under which the run's
                      data lies, or to which the event or the request goes.
                    type: string
                  ticket:
                    description: The value for the `remit-ticket` header.
                    type: string
                required:
                - path
                - ticket
                type: object
              memory:
                description: In place of reading, to list or forget episodes.
                nullable: true
                properties:
                  forget:
                    description: Forget them, which takes the verb `delete` on `agentroles/memory`.
                      To list them takes `get`.
                    type: boolean
                  role:
                    description: Only those of this AgentRole.
                    nullable: true
                    type: string
                  run:
                    description: Only those of this run, as `NAME` or as `NAME@UID`
                      with the start of its UID.
                    nullable: true
                    type: string
                type: object
              run:
                description: 'The name of a WorkflowRun in this namespace, or of one
                  that has been deleted. Default: to list those.'
                type: string
            type: object
        required:
        - spec
        title: AccessRequest
        type: object
    served: true
    storage: true
---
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
        description: One job, described so that an agent could do it cold, with the
          contract that its work must meet.
        properties:
          spec:
            description: One job, described so that an agent could do it cold.
            properties:
              budget:
                description: The most that one attempt may use.
                nullable: true
                properties:
                  maxCostUsd:
                    description: 'Dollars. Default: 1.00 for a model and 5.00 for
                      a native agent, or what is left of the envelope.'
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]{1,6})?$
                    type: string
                  maxTokens:
                    description: 'Tokens, in and out. Default: 200,000 for a model,
                      2,000,000 with tools and 10,000,000 for a native agent, or what
                      is left of the envelope.'
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxTurns:
                    description: 'Answers from a model, counting those asked again
                      for a broken contract. Default: 3 for a model, 50 with tools
                      and 200 for a native agent.'
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    nullable: true
                    type: integer
                type: object
              enabled:
                description: If false, nodes that use the role are skipped. Default
                  true.
                nullable: true
                type: boolean
              escalation:
                description: When people take the work over.
                nullable: true
                properties:
                  after:
                    description: How long an attempt may take before it is stopped
                      and handed over.
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  approvers:
                    description: 'Who takes over. Default: the workflow''s `deadLetter.reviewers`,
                      or else any person who may create Decisions.'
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
                    description: 'How long to wait for them before the node fails.
                      Default: as long as the run may last.'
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
                  description: A server of tools, by `command` or `url`. The runner
                    is its client, so the agent never holds its credentials.
                  properties:
                    command:
                      description: A program in the worker's image that speaks over
                        standard input and output.
                      items:
                        type: string
                      type: array
                    credentials:
                      description: 'For `url`: headers with secret values.'
                      items:
                        description: A header whose value comes from a Secret.
                        properties:
                          header:
                            description: The header, such as `Authorization`.
                            type: string
                          prefix:
                            description: Text before the secret, such as `Bearer `
                              with its space.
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
                      description: 'For `command`: environment variables.'
                      items:
                        description: An environment variable, with either `value`
                          or `valueFrom`.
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
                                    description: Whether the work may start without
                                      it.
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
                      description: 'Its name in `permissions.tools`, as `NAME/TOOL`:
                        lower-case letters, digits and `-`.'
                      type: string
                    provides:
                      description: The capabilities that its tools give.
                      items:
                        description: A capability that tools give. A call of one that
                          succeeds is evidence of it.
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
                description: Shows it episodes of its earlier runs in this namespace.
                  Only a role that has this leaves any.
                nullable: true
                properties:
                  about:
                    description: Inputs that say what the work is about. Their first
                      300 bytes are kept, compared by words, and shown to later runs.
                    items:
                      type: string
                    type: array
                  episodes:
                    description: The most that one attempt is shown, from 1 to 10.
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    type: integer
                  maxAge:
                    description: 'The age past which an episode is not shown. Default:
                      none.'
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  same:
                    description: Inputs that must have been the same, such as a repository.
                      Only a digest of them is kept.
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
                      description: If false, it is left out of the prompt. Default
                        true.
                      nullable: true
                      type: boolean
                    guidance:
                      description: The preference.
                      type: string
                    name:
                      description: Its name, unique in the role.
                      type: string
                    origin:
                      description: Whose it is, such as `catalog` or `org`; the prompt
                        says so.
                      nullable: true
                      type: string
                    originDigest:
                      description: The digest of the title and guidance as `origin`
                        wrote them. Once they are edited, the origin counts as `org`.
                      nullable: true
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    title:
                      description: 'Its heading in the prompt. Default: its name.'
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
                      description: 'For a `json` output: the runner writes it, as
                        a list of the `url` and `text` of each page that `fetch` gave.'
                      type: boolean
                    keep:
                      description: 'For a `file` or `directory`: it stays on the paired
                        machine that made it, and the nodes that read it run there.'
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
                      description: Its largest size. Default 1 MiB for a value, 1
                        GiB for a file or directory.
                      format: int64
                      minimum: 0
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
                      description: A JSON Schema for a `json`, `text` or `markdown`
                        output.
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
                    description: What it may do in the run's namespace, with a token
                      that ends with the attempt. The author must hold these rights.
                    items:
                      description: Verbs on resources of the run's namespace, as in
                        a Role.
                      properties:
                        apiGroups:
                          description: 'Such as `apps`. Default: the core group.'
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
                    description: 'Hosts, as `example.com`, `*.example.com`, `host:8080`
                      or `*`. Default: none for an agent or a model, any for a command.'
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
                        description: 'The files that it may change, as globs such
                          as `src/**`. Default: all. Any other change is a Scope failure.'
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
                    description: 'Only false: no worker holds a credential that can
                      publish. A `merge` effect does that, after a gate.'
                    nullable: true
                    type: boolean
                  tools:
                    description: 'Of `read`, `edit`, `shell`, `search`, `fetch`, `ask`,
                      `SERVER/TOOL` and `SERVER/*`. Default: the role''s MCP servers
                      and, for a native agent, `read`, `edit`, `shell` and, if the
                      workflow has `questions`, `ask`.'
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
                    description: 'Run a native agent with the rights of the runner''s
                      user, as a machine without Landlock must. It needs `egress:
                      {allow: ["*"]}`.'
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
                    description: 'With `strict`: if only evidence of Search is lacking,
                      start, and fail unless this job gives it.'
                    type: boolean
                  maxAge:
                    description: The age past which evidence is stale. Default 7d.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  strict:
                    description: Fail before the work starts unless each is available,
                      permitted and evidenced. Otherwise the log warns.
                    type: boolean
                type: object
              responsibilities:
                description: What the agent must do.
                items:
                  type: string
                type: array
              skills:
                description: Other AgentRoles, with no worker, whose instructions,
                  tools, hosts and MCP servers it adds to its own.
                items:
                  type: string
                type: array
              successCriteria:
                description: What success means. A criterion with a `check` is enforced.
                items:
                  description: One part of what success means.
                  properties:
                    check:
                      description: CEL over `input`, `outputs` and `verdict` that
                        must be true.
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
                  description: One way in which runs start. It has exactly one of
                    `schedule`, `event`, `change` and `request`.
                  properties:
                    change:
                      description: 'On every change: a pull request that is opened
                        or pushed to, and a push to the default branch.'
                      nullable: true
                      properties:
                        connection:
                          description: 'The connection that must deliver it, unless
                            `remit emit` does. Default: any in the namespace.'
                          nullable: true
                          type: string
                        repository:
                          description: 'The repository that it must be about, as `owner/name`.
                            Default: any.'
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
                          description: Users of the forge who count as members, where
                            its payloads do not show that they are.
                          items:
                            type: string
                          type: array
                      type: object
                    commitStatus:
                      description: Shows how the run stands on the commit that a forge's
                        event is about. The connection needs a `url` and a `token`.
                      nullable: true
                      properties:
                        failOn:
                          description: Verdicts with which a run that succeeds still
                            shows as a failure.
                          items:
                            type: string
                          type: array
                      type: object
                    event:
                      description: On events of some types.
                      nullable: true
                      properties:
                        connection:
                          description: 'The connection that must deliver it, unless
                            `remit emit` does. Default: any in the namespace.'
                          nullable: true
                          type: string
                        repository:
                          description: 'The repository that it must be about, as `owner/name`.
                            Default: any.'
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
                          description: Users of the forge who count as members, where
                            its payloads do not show that they are.
                          items:
                            type: string
                          type: array
                      type: object
                    key:
                      description: CEL over `event`. Only runs with the same key overlap.
                      nullable: true
                      type: string
                    maxPerHour:
                      description: The most runs that it starts in an hour. Default
                        60.
                      format: int64
                      maximum: 4294967295
                      minimum: 0
                      nullable: true
                      type: integer
                    name:
                      description: 'Its name, unique in the list: at most 30 lower-case
                        letters, digits and `-`.'
                      type: string
                    overlap:
                      description: What a trigger does while its last run has not
                        ended.
                      enum:
                      - Allow
                      - Skip
                      - Replace
                      nullable: true
                      type: string
                    request:
                      description: 'On request: a comment that starts with `/remit`
                        and this trigger''s name, or `remit emit request`.'
                      nullable: true
                      properties:
                        connection:
                          description: 'The connection that must deliver it, unless
                            `remit emit` does. Default: any in the namespace.'
                          nullable: true
                          type: string
                        repository:
                          description: 'The repository that it must be about, as `owner/name`.
                            Default: any.'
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
                          description: Users of the forge who count as members, where
                            its payloads do not show that they are.
                          items:
                            type: string
                          type: array
                      type: object
                    schedule:
                      description: At set times.
                      nullable: true
                      properties:
                        cron:
                          description: Minute, hour, day of the month, month and day
                            of the week; or such as `@daily`.
                          type: string
                        missed:
                          description: What becomes of times that a schedule has missed.
                          enum:
                          - RunLatest
                          - Skip
                          nullable: true
                          type: string
                        timeZone:
                          description: An IANA name, such as `Europe/Berlin`. Default
                            UTC.
                          nullable: true
                          type: string
                      required:
                      - cron
                      type: object
                    suspend:
                      description: While true, it starts nothing, and it does not
                        catch up afterwards.
                      type: boolean
                    when:
                      description: CEL over `event`. If false, nothing starts.
                      nullable: true
                      type: string
                    with:
                      additionalProperties:
                        type: string
                      description: 'Name to CEL over `event`: the run''s input.'
                      type: object
                  required:
                  - name
                  type: object
                type: array
              verdicts:
                description: The words that it may end with. If there are any, it
                  must give one.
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
                description: 'What does the job, unless the node names another. Default:
                  one from the workflow''s `routing`.'
                nullable: true
                properties:
                  apiKeyRef:
                    description: The Secret with the provider's key. Only the runner
                      holds it.
                    nullable: true
                    properties:
                      key:
                        description: 'The key in it. Default: `ANTHROPIC_API_KEY`,
                          `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider.'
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
                    description: 'For `command` and `acp`: the program and its arguments.
                      No shell is implied. For another native agent: a program in
                      place of its own.'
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
                    description: The base URL of a compatible API, with its version,
                      such as `http://llm:8080/v1`.
                    nullable: true
                    type: string
                  env:
                    description: 'For a program: environment variables.'
                    items:
                      description: An environment variable, with either `value` or
                        `valueFrom`.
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
                                  description: Whether the work may start without
                                    it.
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
                    description: 'For `command`: the failure class of exit codes.
                      Any other but 0 is Logic.'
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
                          maximum: 255
                          minimum: 0
                          type: integer
                      required:
                      - class
                      - code
                      type: object
                    type: array
                  image:
                    description: 'The container image. Default: the installation''s
                      for this type. With no cluster, programs run on the machine
                      itself.'
                    nullable: true
                    type: string
                  login:
                    description: 'For `claude-code` and `codex`: use the machine''s
                      own subscription login. Cost is then only reported, not limited.'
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
                description: Ready; Reconciling while a skill is missing; Stalled
                  while it is invalid.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed.  If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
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
                description: 'For a copy of one of the catalog''s roles: whether it
                  has been edited.'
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
                          maximum: 4294967295
                          minimum: 0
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
                            description: When its event came, or its schedule was
                              due.
                            format: date-time
                            type: string
                        required:
                        - name
                        - time
                        type: object
                      description: By key, its runs that had not ended when it last
                        fired. Empty if they may overlap.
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
                          description: The cron expression and zone that this is about.
                            If they change, it begins afresh.
                          type: string
                        through:
                          description: Each time up to this one has started a run
                            or been skipped.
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
                      minimum: 0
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: decisions.remit.dev
spec:
  group: remit.dev
  names:
    categories:
    - remit
    kind: Decision
    plural: decisions
    shortNames:
    - dec
    singular: decision
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.run
      name: Run
      type: string
    - jsonPath: .spec.node
      name: Node
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.stamp.author.username
      name: By
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Result
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An immutable input to a waiting node, made under the identity
          that the API server saw.
        properties:
          spec:
            description: What is decided. It cannot be changed.
            properties:
              action:
                description: What to do.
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
              comment:
                description: Why; at most 4 KiB. With Revise, the nodes that run again
                  see it.
                nullable: true
                type: string
              evidence:
                description: The node's `evidenceDigest`, which names what was seen.
                  Approve, Choose and Answer need it.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              node:
                description: The path of the waiting node, such as `review` or `each[2].review`.
                pattern: ^[\]\[A-Za-z0-9_.:-]+$
                type: string
              run:
                description: The WorkflowRun, in this namespace.
                type: string
              stamp:
                description: Who made it. Admission writes and signs this, over whatever
                  was sent.
                nullable: true
                properties:
                  author:
                    description: Who the API server said it was.
                    properties:
                      authenticated:
                        description: Whether an API server vouched for this. With
                          no cluster, none did.
                        type: boolean
                      groups:
                        description: The user's groups.
                        items:
                          type: string
                        type: array
                      username:
                        description: The user.
                        type: string
                    required:
                    - authenticated
                    - username
                    type: object
                  evidence:
                    description: The evidence that the node published at that time.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  runUid:
                    description: The UID of the run at that time.
                    type: string
                  signature:
                    description: The installation's signature over the Decision and
                      this stamp. A dry run has none.
                    nullable: true
                    type: string
                required:
                - author
                - evidence
                - runUid
                type: object
              value:
                description: With Choose, the node's name; with Signal, the payload;
                  with TopUp, the amounts to add to the envelope; with Answer, the
                  text or, for an escalation, each output by name and `verdict`.
                x-kubernetes-preserve-unknown-fields: true
            required:
            - action
            - node
            - run
            type: object
            x-kubernetes-validations:
            - message: a Decision cannot be changed
              rule: self == oldSelf
          status:
            description: Whether the Decision counted.
            nullable: true
            properties:
              conditions:
                description: Ready with the reason Applied, or Stalled as NotWaiting,
                  Forbidden or Invalid.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed.  If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: Decision
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: runnerbindings.remit.dev
spec:
  group: remit.dev
  names:
    categories:
    - remit
    kind: RunnerBinding
    plural: runnerbindings
    shortNames:
    - runner
    singular: runnerbinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.machine.version
      name: Version
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A paired machine, or a pool of warm pods, that takes attempts
          of this namespace's runs.
        properties:
          spec:
            description: A paired machine or, with `pool`, warm pods. Nodes choose
              it by its name or labels, in `placement.runner`.
            properties:
              capacity:
                description: 'For a machine: the most attempts at once, from 1 to
                  1000, if that is less than its owner allows.'
                format: int64
                maximum: 4294967295
                minimum: 0
                nullable: true
                type: integer
              drain:
                description: It finishes what it holds, and takes nothing new.
                type: boolean
              pairing:
                description: 'For a machine: the code with which one may pair. `remit
                  runner pair` writes it.'
                nullable: true
                properties:
                  codeDigest:
                    description: The digest of the code.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  expires:
                    description: When it stops counting.
                    format: date-time
                    type: string
                required:
                - codeDigest
                - expires
                type: object
              pool:
                description: Makes it a pool of warm pods.
                nullable: true
                properties:
                  idleTimeout:
                    description: How long a pod beyond `minIdle` stays idle before
                      it is removed. Default 1m.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  maxPods:
                    description: 'The most pods, idle or not: from 1 to 1000.'
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    type: integer
                  minIdle:
                    description: How many idle pods to keep, as far as `maxPods` allows.
                      Default 0.
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    nullable: true
                    type: integer
                  refillDelay:
                    description: How long after a pod is taken its replacement starts,
                      unless work is waiting. Default 2s.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  reuse:
                    description: A pod takes further attempts after its first. They
                      are then not kept apart as well as by pods of their own.
                    type: boolean
                  template:
                    description: What its pods are like.
                    nullable: true
                    properties:
                      image:
                        description: 'The image, as workers name it. Default: the
                          installation''s for `worker`.'
                        nullable: true
                        type: string
                      pod:
                        description: Resources and scheduling.
                        nullable: true
                        properties:
                          limits:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: The most that it may use.
                            type: object
                          nodeSelector:
                            additionalProperties:
                              type: string
                            description: Labels that its node must have. The installation's
                              win.
                            type: object
                          requests:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: What the worker needs, such as `cpu` and
                              `memory`.
                            type: object
                          tolerations:
                            description: Taints that its node may have.
                            items:
                              description: The pod this Toleration is attached to
                                tolerates any taint that matches the triple <key,value,effect>
                                using the matching operator <operator>.
                              properties:
                                effect:
                                  description: Effect indicates the taint effect to
                                    match. Empty means match all taint effects. When
                                    specified, allowed values are NoSchedule, PreferNoSchedule
                                    and NoExecute.
                                  type: string
                                key:
                                  description: Key is the taint key that the toleration
                                    applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists;
                                    this combination means to match all values and
                                    all keys.
                                  type: string
                                operator:
                                  description: Operator represents a key's relationship
                                    to the value. Valid operators are Exists and Equal.
                                    Defaults to Equal. Exists is equivalent to wildcard
                                    for value, so that a pod can tolerate all taints
                                    of a particular category.
                                  type: string
                                tolerationSeconds:
                                  description: TolerationSeconds represents the period
                                    of time the toleration (which must be of effect
                                    NoExecute, otherwise this field is ignored) tolerates
                                    the taint. By default, it is not set, which means
                                    tolerate the taint forever (do not evict). Zero
                                    and negative values will be treated as 0 (evict
                                    immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: Value is the taint value the toleration
                                    matches to. If the operator is Exists, the value
                                    should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                      secrets:
                        description: The secrets that its runners hold.
                        items:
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
                        type: array
                      worker:
                        description: A kind of worker.
                        enum:
                        - command
                        - model
                        - claude-code
                        - codex
                        - antigravity
                        - acp
                        nullable: true
                        type: string
                    type: object
                required:
                - maxPods
                type: object
              sessions:
                additionalProperties:
                  format: int64
                  maximum: 4294967295
                  minimum: 0
                  type: integer
                description: The most attempts at once that use each provider's models.
                type: object
              workers:
                description: 'The types of worker that it may run. Default: all, and
                  effects too.'
                items:
                  description: A kind of worker.
                  enum:
                  - command
                  - model
                  - claude-code
                  - codex
                  - antigravity
                  - acp
                  type: string
                type: array
              workflows:
                description: 'The Workflows whose runs it may serve. Default: all.'
                items:
                  type: string
                type: array
            type: object
            x-kubernetes-validations:
            - message: 'a pool cannot be paired: give pool or pairing, not both'
              rule: '!has(self.pool) || !has(self.pairing)'
            - message: 'capacity is for a machine: a pool has pool.maxPods'
              rule: '!has(self.pool) || !has(self.capacity)'
            - message: a machine cannot become a pool, or a pool a machine
              rule: has(self.pool) == has(oldSelf.pool)
            - message: capacity must be from 1 to 1000
              rule: '!has(self.capacity) || self.capacity >= 1 && self.capacity <=
                1000'
            - message: pool.maxPods must be from 1 to 1000
              rule: '!has(self.pool) || self.pool.maxPods >= 1 && self.pool.maxPods
                <= 1000'
            - message: pool.minIdle must not exceed pool.maxPods
              rule: '!has(self.pool) || !has(self.pool.minIdle) || self.pool.minIdle
                <= self.pool.maxPods'
          status:
            description: How a machine or a pool stands.
            nullable: true
            properties:
              claims:
                description: The attempts that it holds, a few seconds ago at most.
                items:
                  description: An attempt that a Runner holds.
                  properties:
                    attempt:
                      description: The attempt's number.
                      format: int64
                      maximum: 4294967295
                      minimum: 0
                      type: integer
                    node:
                      description: The node's path.
                      pattern: ^[\]\[A-Za-z0-9_.:-]+$
                      type: string
                    run:
                      description: The WorkflowRun.
                      type: string
                  required:
                  - attempt
                  - node
                  - run
                  type: object
                type: array
              conditions:
                description: Ready while its machine is connected or its pods can
                  start; Reconciling until then; Stalled if it is invalid or its code
                  has expired.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed.  If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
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
              gateway:
                description: Where a machine finds the gateway.
                nullable: true
                properties:
                  fingerprint:
                    description: The digest of the installation's public key, in its
                      written form.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  url:
                    description: Its URL, if the installation exposes it.
                    nullable: true
                    type: string
                required:
                - fingerprint
                type: object
              key:
                description: The key of the machine that is paired.
                nullable: true
                pattern: ^ed25519:[0-9a-f]{64}$
                type: string
              keySince:
                description: When that key came.
                format: date-time
                nullable: true
                type: string
              machine:
                description: What it last said of itself.
                nullable: true
                properties:
                  agents:
                    description: The native agents that it has found.
                    items:
                      description: A native agent on a machine.
                      properties:
                        type:
                          description: Its type of worker.
                          enum:
                          - command
                          - model
                          - claude-code
                          - codex
                          - antigravity
                          - acp
                          type: string
                        version:
                          description: Its version, as it gives it.
                          type: string
                      required:
                      - type
                      - version
                      type: object
                    type: array
                  capabilities:
                    description: What its workers can be capable of.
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
                  capacity:
                    description: The most attempts that its owner allows at once.
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    type: integer
                  draining:
                    description: Its owner has asked it to take nothing new.
                    type: boolean
                  grants:
                    description: What its owner allows. The machine enforces this
                      itself; here it only saves offers that would be refused.
                    properties:
                      commands:
                        description: Programs with their arguments, of commands, agents
                          and MCP servers. A last `*` stands for any further ones.
                        items:
                          items:
                            type: string
                          type: array
                        type: array
                      effects:
                        description: Effects may run.
                        type: boolean
                      env:
                        description: The variables that a workflow may set for those
                          programs.
                        items:
                          type: string
                        type: array
                      folders:
                        description: The names of mapped folders.
                        items:
                          type: string
                        type: array
                      hosts:
                        description: Hosts of repositories, models' endpoints, MCP
                          servers, effects and workers' egress. A wildcard covers
                          only a wildcard of a worker's egress.
                        items:
                          type: string
                        type: array
                      keys:
                        description: Secrets, as `NAME/KEY`, that may only be a model's
                          key or git's login, and so never reach a worker.
                        items:
                          type: string
                        type: array
                      login:
                        description: Agents may use the owner's own logins.
                        type: boolean
                      programs:
                        description: The `program` nodes that it serves with a command
                          of its own, as `NAME@VERSION`.
                        items:
                          type: string
                        type: array
                      roles:
                        description: AgentRoles, by name. A task, a `prompt` and an
                          effect have none.
                        items:
                          type: string
                        type: array
                      secrets:
                        description: Secrets, as `NAME/KEY`, for any use.
                        items:
                          type: string
                        type: array
                      unconfined:
                        description: 'Workers may run with all of the owner''s rights:
                          a role''s that is `unconfined`, and all where there is no
                          Landlock.'
                        type: boolean
                      workers:
                        description: Types of worker.
                        items:
                          description: A kind of worker.
                          enum:
                          - command
                          - model
                          - claude-code
                          - codex
                          - antigravity
                          - acp
                          type: string
                        type: array
                      workflows:
                        description: Workflows, by name.
                        items:
                          type: string
                        type: array
                    type: object
                  isolation:
                    description: What keeps a machine's workers from speaking for
                      it.
                    enum:
                    - Landlock
                    nullable: true
                    type: string
                  platform:
                    description: Such as `linux-x86_64`.
                    type: string
                  version:
                    description: The version of its Runner.
                    type: string
                required:
                - capacity
                - grants
                - platform
                - version
                type: object
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              pairedWith:
                description: The digest of the code that it was paired with, which
                  is so used up.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              pods:
                description: 'For a pool: its pods.'
                nullable: true
                properties:
                  busy:
                    description: Those that hold an attempt.
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    type: integer
                  idle:
                    description: Those that wait for work.
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    type: integer
                  starting:
                    description: Those that are not yet asking for work.
                    format: int64
                    maximum: 4294967295
                    minimum: 0
                    type: integer
                required:
                - busy
                - idle
                - starting
                type: object
            type: object
        required:
        - spec
        title: RunnerBinding
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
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
        description: One execution of a Workflow, pinned to the definitions and input
          that it started with.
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
                    description: Verdicts with which a run that succeeds still shows
                      as a failure.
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
                    minimum: 0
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
                    minimum: 0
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
                    minimum: 0
                    nullable: true
                    type: integer
                  maxRecoveries:
                    description: Retries, repairs and calls on a supervisor after
                      a failure.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxSessions:
                    description: Workers running at once.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxTokens:
                    description: Model tokens, in and out.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                type: object
              input:
                description: An object that meets the Workflow's `inputSchema`.
                x-kubernetes-preserve-unknown-fields: true
              overrides:
                description: Other workers, models or efforts for this run's agents.
                  A later entry wins.
                items:
                  description: A change to who does a run's agent work.
                  properties:
                    candidate:
                      description: 'For roles that take their worker from a `routing`
                        pool: the name of the one to take.'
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
                      description: 'The node, as `review` or `subworkflow.review`.
                        Default: every node that runs a role or a prompt.'
                      nullable: true
                      type: string
                    worker:
                      description: Another worker. It needs `node`, which must not
                        be required.
                      nullable: true
                      properties:
                        apiKeyRef:
                          description: The Secret with the provider's key. Only the
                            runner holds it.
                          nullable: true
                          properties:
                            key:
                              description: 'The key in it. Default: `ANTHROPIC_API_KEY`,
                                `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider.'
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
                          description: 'For `command` and `acp`: the program and its
                            arguments. No shell is implied. For another native agent:
                            a program in place of its own.'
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
                          description: The base URL of a compatible API, with its
                            version, such as `http://llm:8080/v1`.
                          nullable: true
                          type: string
                        env:
                          description: 'For a program: environment variables.'
                          items:
                            description: An environment variable, with either `value`
                              or `valueFrom`.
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
                                        description: Whether the work may start without
                                          it.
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
                          description: 'For `command`: the failure class of exit codes.
                            Any other but 0 is Logic.'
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
                                maximum: 255
                                minimum: 0
                                type: integer
                            required:
                            - class
                            - code
                            type: object
                          type: array
                        image:
                          description: 'The container image. Default: the installation''s
                            for this type. With no cluster, programs run on the machine
                            itself.'
                          nullable: true
                          type: string
                        login:
                          description: 'For `claude-code` and `codex`: use the machine''s
                            own subscription login. Cost is then only reported, not
                            limited.'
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
                    description: A node to run again whatever its checkpoint says,
                      with all that follows it.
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
                description: Nodes to skip. Required nodes and approval gates cannot
                  be.
                items:
                  type: string
                type: array
              suspend:
                description: While true, nothing new starts. Running attempts finish,
                  and deadlines still pass.
                type: boolean
              workflowRef:
                description: The Workflow. Give this or `roleRef`.
                nullable: true
                properties:
                  name:
                    description: Its name.
                    type: string
                  revision:
                    description: 'One of its `status.revisions`. Default: what it
                      is when the run starts.'
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: 'workflowRef cannot be changed: create another run'
              rule: 'has(self.workflowRef) ? has(oldSelf.workflowRef) && self.workflowRef
                == oldSelf.workflowRef : !has(oldSelf.workflowRef)'
            - message: 'roleRef cannot be changed: create another run'
              rule: 'has(self.roleRef) ? has(oldSelf.roleRef) && self.roleRef == oldSelf.roleRef
                : !has(oldSelf.roleRef)'
            - message: 'envelope cannot be changed: create another run'
              rule: 'has(self.envelope) ? has(oldSelf.envelope) && self.envelope ==
                oldSelf.envelope : !has(oldSelf.envelope)'
            - message: 'skip cannot be changed: create another run'
              rule: 'has(self.skip) ? has(oldSelf.skip) && self.skip == oldSelf.skip
                : !has(oldSelf.skip)'
            - message: 'overrides cannot be changed: create another run'
              rule: 'has(self.overrides) ? has(oldSelf.overrides) && self.overrides
                == oldSelf.overrides : !has(oldSelf.overrides)'
            - message: 'retryOf cannot be changed: create another run'
              rule: 'has(self.retryOf) ? has(oldSelf.retryOf) && self.retryOf == oldSelf.retryOf
                : !has(oldSelf.retryOf)'
            - message: 'commitStatus cannot be changed: create another run'
              rule: 'has(self.commitStatus) ? has(oldSelf.commitStatus) && self.commitStatus
                == oldSelf.commitStatus : !has(oldSelf.commitStatus)'
            - message: 'cause cannot be changed: create another run'
              rule: 'has(self.cause) ? has(oldSelf.cause) && self.cause == oldSelf.cause
                : !has(oldSelf.cause)'
            - message: cancel cannot be undone
              rule: '!has(oldSelf.cancel) || !oldSelf.cancel || has(self.cancel) &&
                self.cancel'
          status:
            description: Where a run stands.
            nullable: true
            properties:
              conditions:
                description: Ready and Succeeded, both Unknown until it ends; Reconciling
                  until then; Stalled once it has failed or been cancelled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed.  If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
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
                    minimum: 0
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
                    minimum: 0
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
                    minimum: 0
                    nullable: true
                    type: integer
                  maxRecoveries:
                    description: Retries, repairs and calls on a supervisor after
                      a failure.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxSessions:
                    description: Workers running at once.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxTokens:
                    description: Model tokens, in and out.
                    format: int64
                    minimum: 0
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
                description: Each top-level node, and a window on those inside loops
                  and subworkflows, waits for people first.
                items:
                  description: Where one instance of a node stands.
                  properties:
                    agentConfig:
                      description: The executable agent configuration that it found
                        in the repository.
                      nullable: true
                      properties:
                        digest:
                          description: The digest of their manifest, which the attempt's
                            log lists.
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        trusted:
                          description: Whether the workspace's `trustedConfig` has
                            it. If not, they were quarantined.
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
                            minimum: 0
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
                      maximum: 4294967295
                      minimum: 0
                      type: integer
                    capabilities:
                      description: The signals of the capabilities that its role requires.
                      items:
                        description: The three signals of one capability. None implies
                          another.
                        properties:
                          available:
                            description: Whether the worker has the means. Unset if
                              that could not be checked.
                            nullable: true
                            type: boolean
                          evidencedAt:
                            description: When such a worker was last seen to use it,
                              in this namespace.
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
                      minimum: 0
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
                      description: What a cost rests on, from the strongest to the
                        weakest.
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
                          maximum: 4294967295
                          minimum: 0
                          type: integer
                        started:
                          description: How many have started.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          type: integer
                        total:
                          description: How many there are or, with `until`, may be.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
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
                      description: Which of the workflow's pool was given its latest
                        attempt, and why.
                      nullable: true
                      properties:
                        attempt:
                          description: The number of the attempt.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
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
                          description: The candidate. There is none if an explicit
                            choice made a worker that the pool does not have.
                          nullable: true
                          type: string
                        evidence:
                          description: What was known of each candidate that has any
                            results.
                          items:
                            description: How one candidate has done in one role.
                            properties:
                              accepted:
                                description: How many of them were accepted.
                                format: int64
                                maximum: 4294967295
                                minimum: 0
                                type: integer
                              candidate:
                                description: The candidate.
                                type: string
                              costUsd:
                                description: The mean cost of a result, where that
                                  is known.
                                nullable: true
                                pattern: ^[0-9]+(\.[0-9]{1,6})?$
                                type: string
                              fromSnapshot:
                                description: Whether the figures are the snapshot's.
                                  If not, they are the namespace's own.
                                type: boolean
                              latency:
                                description: The mean time to a result, where that
                                  is known.
                                nullable: true
                                pattern: ^([0-9]+(d|h|m|s|ms))+$
                                type: string
                              results:
                                description: How many comparable results there are.
                                format: int64
                                maximum: 4294967295
                                minimum: 0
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
                          description: The candidate that the policy would have chosen,
                            if too few results counted too.
                          nullable: true
                          type: string
                        snapshotAgeDays:
                          description: How old the snapshot was, in whole days.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          nullable: true
                          type: integer
                      required:
                      - attempt
                      - basis
                      - fallback
                      - message
                      type: object
                    runner:
                      description: The RunnerBinding of the paired machine that its
                        latest result came from.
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
                      minimum: 0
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
                          description: For a gate, its `with` values, or the size
                            of each that is too large. For a question, its text.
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
                      description: 'What to tell of. Default: everything.'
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
                description: The workflow's outputs, once it has succeeded, if they
                  are at most 64 KiB.
                x-kubernetes-preserve-unknown-fields: true
              outputsArtifact:
                description: The outputs as a stored artifact, when they are too large
                  to show here.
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
                    minimum: 0
                    type: integer
                required:
                - digest
                - kind
                - name
                - size
                type: object
              phase:
                default: Queued
                description: Where it stands. It reads AwaitingApproval or DeadLettered
                  when only a person can move it.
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
                description: The digest of the plan that it is pinned to, as in its
                  Workflow's `status.revisions`.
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
                description: Once it has been compacted or restored, the UID of the
                  record that holds its nodes and outputs.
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
                    minimum: 0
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
                    minimum: 0
                    type: integer
                  recoveries:
                    default: 0
                    description: Retries, repairs and calls on a supervisor.
                    format: int64
                    minimum: 0
                    type: integer
                  reservedTokens:
                    default: 0
                    description: Tokens held for running attempts.
                    format: int64
                    minimum: 0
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
                    minimum: 0
                    type: integer
                  tokens:
                    default: 0
                    description: Tokens charged.
                    format: int64
                    minimum: 0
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workflows.remit.dev
spec:
  group: remit.dev
  names:
    categories:
    - remit
    kind: Workflow
    plural: workflows
    shortNames:
    - rwf
    singular: workflow
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.revisions[0]
      name: Revision
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A graph of commands, agents and human decisions, and the envelope
          that bounds each run of it.
        properties:
          spec:
            description: A graph of work, and its bounds.
            properties:
              deadLetter:
                description: Who handles failed nodes.
                nullable: true
                properties:
                  reviewers:
                    description: 'Who may retry or skip a dead letter. Default: any
                      person who may create Decisions.'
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
                type: object
              envelope:
                description: The limits of each run. A run may tighten them. In a
                  subworkflow, the root's apply instead.
                nullable: true
                properties:
                  maxAgentAssignments:
                    description: Attempts by a role or a prompt.
                    format: int64
                    minimum: 0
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
                    minimum: 0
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
                    minimum: 0
                    nullable: true
                    type: integer
                  maxRecoveries:
                    description: Retries, repairs and calls on a supervisor after
                      a failure.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxSessions:
                    description: Workers running at once.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                  maxTokens:
                    description: Model tokens, in and out.
                    format: int64
                    minimum: 0
                    nullable: true
                    type: integer
                type: object
              inputSchema:
                description: A JSON Schema that a run's input must meet. A top-level
                  property that is left out takes its `default`.
                x-kubernetes-preserve-unknown-fields: true
              nodes:
                description: The nodes, as a flat list.
                items:
                  description: One step. It has exactly one kind, from `task` to `program`.
                  properties:
                    agent:
                      description: Runs an AgentRole.
                      nullable: true
                      properties:
                        effort:
                          description: How hard a model reasons.
                          enum:
                          - low
                          - medium
                          - high
                          nullable: true
                          type: string
                        endpointFrom:
                          description: CEL for the worker's `endpoint`. Null or empty
                            keeps the worker's. No key is sent to an endpoint chosen
                            so.
                          nullable: true
                          type: string
                        model:
                          description: A model in place of the worker's.
                          nullable: true
                          type: string
                        modelFrom:
                          description: CEL for `model`. Null or empty keeps the worker's.
                          nullable: true
                          type: string
                        role:
                          description: The AgentRole.
                          type: string
                        worker:
                          description: A worker in place of the role's.
                          nullable: true
                          properties:
                            apiKeyRef:
                              description: The Secret with the provider's key. Only
                                the runner holds it.
                              nullable: true
                              properties:
                                key:
                                  description: 'The key in it. Default: `ANTHROPIC_API_KEY`,
                                    `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider.'
                                  nullable: true
                                  type: string
                                name:
                                  description: The Secret.
                                  type: string
                                optional:
                                  description: Whether the work may start without
                                    it.
                                  type: boolean
                              required:
                              - name
                              type: object
                            command:
                              description: 'For `command` and `acp`: the program and
                                its arguments. No shell is implied. For another native
                                agent: a program in place of its own.'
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
                              description: The base URL of a compatible API, with
                                its version, such as `http://llm:8080/v1`.
                              nullable: true
                              type: string
                            env:
                              description: 'For a program: environment variables.'
                              items:
                                description: An environment variable, with either
                                  `value` or `valueFrom`.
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
                                        description: A key of a Secret in the run's
                                          namespace.
                                        properties:
                                          key:
                                            description: The key in it.
                                            type: string
                                          name:
                                            description: The Secret.
                                            type: string
                                          optional:
                                            description: Whether the work may start
                                              without it.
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
                              description: 'For `command`: the failure class of exit
                                codes. Any other but 0 is Logic.'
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
                                    maximum: 255
                                    minimum: 0
                                    type: integer
                                required:
                                - class
                                - code
                                type: object
                              type: array
                            image:
                              description: 'The container image. Default: the installation''s
                                for this type. With no cluster, programs run on the
                                machine itself.'
                              nullable: true
                              type: string
                            login:
                              description: 'For `claude-code` and `codex`: use the
                                machine''s own subscription login. Cost is then only
                                reported, not limited.'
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
                      required:
                      - role
                      type: object
                    always:
                      description: 'Clean-up: it runs even when the run fails.'
                      type: boolean
                    approval:
                      description: People decide.
                      nullable: true
                      properties:
                        approvers:
                          description: 'Who may decide. Default: any person who may
                            create Decisions. Service accounts never may.'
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
                        escalation:
                          description: Who takes over after each timeout. Approvals
                            already given still count.
                          items:
                            description: The people who take over a gate.
                            properties:
                              approvers:
                                description: Who may now decide.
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
                                description: How long to wait for them.
                                nullable: true
                                pattern: ^([0-9]+(d|h|m|s|ms))+$
                                type: string
                            required:
                            - approvers
                            type: object
                          type: array
                        minApprovals:
                          description: How many different people must approve. Default
                            1.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          nullable: true
                          type: integer
                        revise:
                          description: Lets an approver send the work back.
                          nullable: true
                          properties:
                            max:
                              description: How often the work may be sent back.
                              format: int64
                              maximum: 4294967295
                              minimum: 0
                              type: integer
                            to:
                              description: The node from which the path runs again.
                              type: string
                          required:
                          - max
                          - to
                          type: object
                        timeout:
                          description: 'How long to wait for them. Default: as long
                            as the run may last.'
                          nullable: true
                          pattern: ^([0-9]+(d|h|m|s|ms))+$
                          type: string
                      type: object
                    branch:
                      description: Chooses which nodes run next.
                      nullable: true
                      properties:
                        cases:
                          description: The first that matches is taken.
                          items:
                            description: One way out of a branch.
                            properties:
                              to:
                                description: The nodes to run.
                                items:
                                  type: string
                                type: array
                              verdict:
                                description: The judge's verdict, for a branch with
                                  a judge.
                                nullable: true
                                type: string
                              when:
                                description: CEL, for a branch by rule.
                                nullable: true
                                type: string
                            type: object
                          type: array
                        default:
                          description: The nodes to run if none matches.
                          items:
                            type: string
                          type: array
                        judge:
                          description: An AgentRole whose verdict chooses the case.
                            It receives `with`.
                          nullable: true
                          type: string
                      type: object
                    collect:
                      description: Gathers logs and events into a file.
                      nullable: true
                      properties:
                        kinds:
                          description: 'The kinds of entry to keep. Default: all.'
                          items:
                            description: Where a log entry came from.
                            enum:
                            - stdout
                            - stderr
                            - text
                            - thinking
                            - toolCall
                            - toolResult
                            - runner
                            type: string
                          type: array
                        nodes:
                          description: 'The earlier nodes to gather from, with all
                            that ran inside them. Default: its needs.'
                          items:
                            type: string
                          type: array
                      type: object
                    delay:
                      description: A durable timer.
                      nullable: true
                      properties:
                        duration:
                          description: How long.
                          nullable: true
                          pattern: ^([0-9]+(d|h|m|s|ms))+$
                          type: string
                        durationFrom:
                          description: CEL for `duration`.
                          nullable: true
                          type: string
                        untilFrom:
                          description: CEL for the moment to go on, in RFC 3339.
                          nullable: true
                          type: string
                      type: object
                    effect:
                      description: An outward action, done at least once.
                      nullable: true
                      properties:
                        allowedHosts:
                          description: 'The only hosts that it may reach: `api.example.com`,
                            `*.example.com` or `host:8080`. Default, but for `http`:
                            those of a fixed `repository` and of its forge.'
                          items:
                            type: string
                          type: array
                        checks:
                          description: Waits for CI there.
                          nullable: true
                          properties:
                            names:
                              description: 'The checks that must pass: GitHub''s check
                                runs and statuses, or GitLab''s jobs.'
                              items:
                                type: string
                              type: array
                          type: object
                        comment:
                          description: Comments there.
                          nullable: true
                          properties:
                            body:
                              description: The text.
                              nullable: true
                              type: string
                            bodyFrom:
                              description: CEL for `body`.
                              nullable: true
                              type: string
                            issueFrom:
                              description: CEL for the issue's number.
                              nullable: true
                              type: string
                            pullRequestFrom:
                              description: CEL for the pull request's number.
                              nullable: true
                              type: string
                          type: object
                        credentialsRef:
                          description: 'A Secret with the `password` or token that
                            may publish and, optionally, `username`. Default, but
                            for `pin`: the workspace''s.'
                          nullable: true
                          properties:
                            name:
                              description: Its name.
                              type: string
                          required:
                          - name
                          type: object
                        http:
                          description: Sends a request.
                          nullable: true
                          properties:
                            bodyFrom:
                              description: 'CEL for the JSON body. Default: the node''s
                                `with`, if it has any.'
                              nullable: true
                              type: string
                            credentials:
                              description: Headers with secret values.
                              items:
                                description: A header whose value comes from a Secret.
                                properties:
                                  header:
                                    description: The header, such as `Authorization`.
                                    type: string
                                  prefix:
                                    description: Text before the secret, such as `Bearer
                                      ` with its space.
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
                                        description: Whether the work may start without
                                          it.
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
                            headers:
                              additionalProperties:
                                type: string
                              description: Headers with fixed values.
                              type: object
                            method:
                              description: An HTTP method.
                              enum:
                              - GET
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              nullable: true
                              type: string
                            url:
                              description: Where to send it.
                              nullable: true
                              type: string
                            urlFrom:
                              description: CEL for `url`.
                              nullable: true
                              type: string
                          type: object
                        merge:
                          description: Merges there. It must require a human gate
                            that is `required`.
                          nullable: true
                          properties:
                            into:
                              description: The branch to merge into, with git alone.
                              nullable: true
                              type: string
                            intoFrom:
                              description: CEL for `into`.
                              nullable: true
                              type: string
                            pullRequestFrom:
                              description: CEL for the number of a pull request, which
                                the forge merges if its head is that commit.
                              nullable: true
                              type: string
                            squash:
                              description: 'For a pull request: squash its commits.'
                              type: boolean
                          type: object
                        pin:
                          description: Commits a version to a repository of its own.
                          nullable: true
                          properties:
                            branch:
                              description: The branch.
                              type: string
                            file:
                              description: The file, from the repository's root.
                              type: string
                            marker:
                              description: 'Which lines to set: each `KEY: VALUE #
                                MARKER`.'
                              type: string
                            repository:
                              description: The repository's `https`, `http` or `git`
                                URL or, with no cluster, a path.
                              type: string
                            value:
                              description: The version.
                              nullable: true
                              type: string
                            valueFrom:
                              description: CEL for `value`.
                              nullable: true
                              type: string
                          required:
                          - branch
                          - file
                          - marker
                          - repository
                          type: object
                        pullRequest:
                          description: Opens a pull request there.
                          nullable: true
                          properties:
                            base:
                              description: 'The branch to merge into. Default: the
                                repository''s default branch.'
                              nullable: true
                              type: string
                            baseFrom:
                              description: CEL for `base`.
                              nullable: true
                              type: string
                            body:
                              description: The description.
                              nullable: true
                              type: string
                            bodyFrom:
                              description: CEL for `body`.
                              nullable: true
                              type: string
                            branch:
                              description: The branch.
                              nullable: true
                              type: string
                            branchFrom:
                              description: CEL for `branch`.
                              nullable: true
                              type: string
                            draft:
                              description: Open it as a draft.
                              type: boolean
                            title:
                              description: The title.
                              nullable: true
                              type: string
                            titleFrom:
                              description: CEL for `title`.
                              nullable: true
                              type: string
                          type: object
                        push:
                          description: Pushes to the workspace's repository.
                          nullable: true
                          properties:
                            branch:
                              description: The branch.
                              nullable: true
                              type: string
                            branchFrom:
                              description: CEL for `branch`.
                              nullable: true
                              type: string
                          type: object
                        requires:
                          description: The `approval` nodes that must have been approved
                            first. The commit that they showed is the one published.
                          items:
                            type: string
                          type: array
                      type: object
                    fuse:
                      description: Makes one result from those of its needs.
                      nullable: true
                      properties:
                        by:
                          description: 'CEL over `candidate.{name, verdict, outputs}`:
                            the score for Best, the ballot for Vote (default: the
                            verdict).'
                          nullable: true
                          type: string
                        role:
                          description: An AgentRole that makes the result. It receives
                            `with` and `candidates`.
                          nullable: true
                          type: string
                        rule:
                          description: A rule for making one result.
                          enum:
                          - First
                          - Best
                          - Vote
                          - Merge
                          nullable: true
                          type: string
                      type: object
                    independent:
                      description: It needs nothing.
                      type: boolean
                    inside:
                      description: The loop whose body it belongs to, or the program
                        that may call it.
                      nullable: true
                      type: string
                    join:
                      description: Waits for all, any or a quorum of its needs.
                      nullable: true
                      properties:
                        mode:
                          description: What a join waits for.
                          enum:
                          - All
                          - Any
                          - Quorum
                          nullable: true
                          type: string
                        quorum:
                          description: 'With Quorum: how many needs must succeed.'
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          nullable: true
                          type: integer
                      type: object
                    loop:
                      description: Repeats the nodes that are `inside` it.
                      nullable: true
                      properties:
                        count:
                          description: So many iterations.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          nullable: true
                          type: integer
                        countFrom:
                          description: CEL for `count`.
                          nullable: true
                          type: string
                        maxIterations:
                          description: 'With `until`: the iterations after which the
                            loop fails.'
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          nullable: true
                          type: integer
                        over:
                          description: 'CEL for a list: one iteration for each item.'
                          nullable: true
                          type: string
                        parallel:
                          description: How many iterations may run at once, with `count`
                            or `over`. Default 1, at most 256.
                          format: int64
                          maximum: 4294967295
                          minimum: 0
                          nullable: true
                          type: integer
                        until:
                          description: 'CEL, read after each iteration: the loop ends
                            when it is true.'
                          nullable: true
                          type: string
                      type: object
                    name:
                      description: 'Its name, unique in the workflow: a letter, then
                        letters, digits, `-` and `_`.'
                      type: string
                    needs:
                      description: 'The nodes of its scope that must end first. Default:
                        the node before it, or the branch that targets it.'
                      items:
                        type: string
                      nullable: true
                      type: array
                    onFailure:
                      description: What happens when a node has failed and recovery
                        is spent.
                      enum:
                      - DeadLetter
                      - Fail
                      - Continue
                      nullable: true
                      type: string
                    placement:
                      description: 'Where its attempts run. Default: as for the loop
                        or the workflow that it is in.'
                      nullable: true
                      properties:
                        pod:
                          description: Run in a new pod, with these settings.
                          nullable: true
                          properties:
                            limits:
                              additionalProperties:
                                description: "Quantity is a fixed-point representation
                                  of a number. It provides convenient marshaling/unmarshaling
                                  in JSON and YAML, in addition to String() and AsInt64()
                                  accessors.\n\nThe serialization format is:\n\n```
                                  <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                  that <suffix> may be empty, from the \"\" case in
                                  <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                  | 9 <digits>          ::= <digit> | <digit><digits>
                                  <number>          ::= <digits> | <digits>.<digits>
                                  | <digits>. | .<digits> <sign>            ::= \"+\"
                                  | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                  <suffix>          ::= <binarySI> | <decimalExponent>
                                  | <decimalSI> <binarySI>        ::= Ki | Mi | Gi
                                  | Ti | Pi | Ei\n\n\t(International System of units;
                                  See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                  \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                  that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                  capitalization.)\n\n<decimalExponent> ::= \"e\"
                                  <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                                  matter which of the three exponent forms is used,
                                  no quantity may represent a number greater than
                                  2^63-1 in magnitude, nor may it have more than 3
                                  decimal places. Numbers larger or more precise will
                                  be capped or rounded up. (E.g.: 0.1m will rounded
                                  up to 1m.) This may be extended in the future if
                                  we require larger or smaller quantities.\n\nWhen
                                  a Quantity is parsed from a string, it will remember
                                  the type of suffix it had, and will use the same
                                  type again when it is serialized.\n\nBefore serializing,
                                  Quantity will be put in \"canonical form\". This
                                  means that Exponent/suffix will be adjusted up or
                                  down (with a corresponding increase or decrease
                                  in Mantissa) such that:\n\n- No precision is lost
                                  - No fractional digits will be emitted - The exponent
                                  (or suffix) is as large as possible.\n\nThe sign
                                  will be omitted unless the number is negative.\n\nExamples:\n\n-
                                  1.5 will be serialized as \"1500m\" - 1.5Gi will
                                  be serialized as \"1536Mi\"\n\nNote that the quantity
                                  will NEVER be internally represented by a floating
                                  point number. That is the whole point of this exercise.\n\nNon-canonical
                                  values will still parse as long as they are well
                                  formed, but will be re-emitted in their canonical
                                  form. (So always use canonical form, or don't diff.)\n\nThis
                                  format is intended to make it difficult to use these
                                  numbers without writing some sort of special handling
                                  code in the hopes that that will cause implementors
                                  to also use a fixed point implementation."
                                x-kubernetes-int-or-string: true
                              description: The most that it may use.
                              type: object
                            nodeSelector:
                              additionalProperties:
                                type: string
                              description: Labels that its node must have. The installation's
                                win.
                              type: object
                            requests:
                              additionalProperties:
                                description: "Quantity is a fixed-point representation
                                  of a number. It provides convenient marshaling/unmarshaling
                                  in JSON and YAML, in addition to String() and AsInt64()
                                  accessors.\n\nThe serialization format is:\n\n```
                                  <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                  that <suffix> may be empty, from the \"\" case in
                                  <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                  | 9 <digits>          ::= <digit> | <digit><digits>
                                  <number>          ::= <digits> | <digits>.<digits>
                                  | <digits>. | .<digits> <sign>            ::= \"+\"
                                  | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                  <suffix>          ::= <binarySI> | <decimalExponent>
                                  | <decimalSI> <binarySI>        ::= Ki | Mi | Gi
                                  | Ti | Pi | Ei\n\n\t(International System of units;
                                  See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                  \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                  that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                  capitalization.)\n\n<decimalExponent> ::= \"e\"
                                  <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                                  matter which of the three exponent forms is used,
                                  no quantity may represent a number greater than
                                  2^63-1 in magnitude, nor may it have more than 3
                                  decimal places. Numbers larger or more precise will
                                  be capped or rounded up. (E.g.: 0.1m will rounded
                                  up to 1m.) This may be extended in the future if
                                  we require larger or smaller quantities.\n\nWhen
                                  a Quantity is parsed from a string, it will remember
                                  the type of suffix it had, and will use the same
                                  type again when it is serialized.\n\nBefore serializing,
                                  Quantity will be put in \"canonical form\". This
                                  means that Exponent/suffix will be adjusted up or
                                  down (with a corresponding increase or decrease
                                  in Mantissa) such that:\n\n- No precision is lost
                                  - No fractional digits will be emitted - The exponent
                                  (or suffix) is as large as possible.\n\nThe sign
                                  will be omitted unless the number is negative.\n\nExamples:\n\n-
                                  1.5 will be serialized as \"1500m\" - 1.5Gi will
                                  be serialized as \"1536Mi\"\n\nNote that the quantity
                                  will NEVER be internally represented by a floating
                                  point number. That is the whole point of this exercise.\n\nNon-canonical
                                  values will still parse as long as they are well
                                  formed, but will be re-emitted in their canonical
                                  form. (So always use canonical form, or don't diff.)\n\nThis
                                  format is intended to make it difficult to use these
                                  numbers without writing some sort of special handling
                                  code in the hopes that that will cause implementors
                                  to also use a fixed point implementation."
                                x-kubernetes-int-or-string: true
                              description: What the worker needs, such as `cpu` and
                                `memory`.
                              type: object
                            tolerations:
                              description: Taints that its node may have.
                              items:
                                description: The pod this Toleration is attached to
                                  tolerates any taint that matches the triple <key,value,effect>
                                  using the matching operator <operator>.
                                properties:
                                  effect:
                                    description: Effect indicates the taint effect
                                      to match. Empty means match all taint effects.
                                      When specified, allowed values are NoSchedule,
                                      PreferNoSchedule and NoExecute.
                                    type: string
                                  key:
                                    description: Key is the taint key that the toleration
                                      applies to. Empty means match all taint keys.
                                      If the key is empty, operator must be Exists;
                                      this combination means to match all values and
                                      all keys.
                                    type: string
                                  operator:
                                    description: Operator represents a key's relationship
                                      to the value. Valid operators are Exists and
                                      Equal. Defaults to Equal. Exists is equivalent
                                      to wildcard for value, so that a pod can tolerate
                                      all taints of a particular category.
                                    type: string
                                  tolerationSeconds:
                                    description: TolerationSeconds represents the
                                      period of time the toleration (which must be
                                      of effect NoExecute, otherwise this field is
                                      ignored) tolerates the taint. By default, it
                                      is not set, which means tolerate the taint forever
                                      (do not evict). Zero and negative values will
                                      be treated as 0 (evict immediately) by the system.
                                    format: int64
                                    type: integer
                                  value:
                                    description: Value is the taint value the toleration
                                      matches to. If the operator is Exists, the value
                                      should be empty, otherwise just a regular string.
                                    type: string
                                type: object
                              type: array
                          type: object
                        runner:
                          description: Run on a paired machine or in a warm pool.
                          nullable: true
                          properties:
                            folders:
                              description: Folders that the machine's owner must have
                                mapped. The worker may read each, at `$REMIT_FOLDER_NAME`.
                              items:
                                type: string
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: Only those with all of these labels.
                              type: object
                            name:
                              description: Only this one.
                              nullable: true
                              type: string
                          type: object
                        waitTimeout:
                          description: 'How long an attempt may wait to start. Default:
                            1h for a Runner, 10m for a pod. It is not part of `timeout`.'
                          nullable: true
                          pattern: ^([0-9]+(d|h|m|s|ms))+$
                          type: string
                      type: object
                    program:
                      description: Your own code, which calls the nodes that are `inside`
                        it.
                      nullable: true
                      properties:
                        command:
                          description: What starts it. No shell is implied. Leave
                            it out if a paired machine serves it.
                          items:
                            type: string
                          type: array
                        env:
                          description: Environment variables.
                          items:
                            description: An environment variable, with either `value`
                              or `valueFrom`.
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
                                        description: Whether the work may start without
                                          it.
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
                        image:
                          description: 'The container image. Default: as for a task.'
                          nullable: true
                          type: string
                        keep:
                          description: The values that it works out and remembers
                            by itself stay on its paired machine.
                          type: boolean
                        name:
                          description: 'The name that the code gives itself. Default:
                            the node''s.'
                          nullable: true
                          type: string
                        outputSchema:
                          description: A JSON Schema that its outputs, as one object,
                            must meet.
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: The version of the code that a run keeps to
                            its end.
                          type: string
                      required:
                      - version
                      type: object
                    prompt:
                      description: One bounded agent call, with an inline prompt and
                        contract.
                      nullable: true
                      properties:
                        budget:
                          description: The most that one attempt may use.
                          nullable: true
                          properties:
                            maxCostUsd:
                              description: 'Dollars. Default: 1.00 for a model and
                                5.00 for a native agent, or what is left of the envelope.'
                              nullable: true
                              pattern: ^[0-9]+(\.[0-9]{1,6})?$
                              type: string
                            maxTokens:
                              description: 'Tokens, in and out. Default: 200,000 for
                                a model, 2,000,000 with tools and 10,000,000 for a
                                native agent, or what is left of the envelope.'
                              format: int64
                              minimum: 0
                              nullable: true
                              type: integer
                            maxTurns:
                              description: 'Answers from a model, counting those asked
                                again for a broken contract. Default: 3 for a model,
                                50 with tools and 200 for a native agent.'
                              format: int64
                              maximum: 4294967295
                              minimum: 0
                              nullable: true
                              type: integer
                          type: object
                        instructions:
                          description: 'What to do. It is never a template: data comes
                            from `with`.'
                          type: string
                        outputs:
                          description: 'What it hands back. Default, but for a command:
                            its answer, as the text `answer`.'
                          items:
                            description: One thing that a worker hands back.
                            properties:
                              description:
                                description: What it holds, for the prompt.
                                nullable: true
                                type: string
                              fetched:
                                description: 'For a `json` output: the runner writes
                                  it, as a list of the `url` and `text` of each page
                                  that `fetch` gave.'
                                type: boolean
                              keep:
                                description: 'For a `file` or `directory`: it stays
                                  on the paired machine that made it, and the nodes
                                  that read it run there.'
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
                                description: Its largest size. Default 1 MiB for a
                                  value, 1 GiB for a file or directory.
                                format: int64
                                minimum: 0
                                nullable: true
                                type: integer
                              name:
                                description: Its name, and its entry in the folder
                                  `REMIT_OUTPUT`.
                                type: string
                              required:
                                description: Whether it must be there. Default true.
                                nullable: true
                                type: boolean
                              schema:
                                description: A JSON Schema for a `json`, `text` or
                                  `markdown` output.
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
                              description: What it may do in the run's namespace,
                                with a token that ends with the attempt. The author
                                must hold these rights.
                              items:
                                description: Verbs on resources of the run's namespace,
                                  as in a Role.
                                properties:
                                  apiGroups:
                                    description: 'Such as `apps`. Default: the core
                                      group.'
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
                              description: 'Hosts, as `example.com`, `*.example.com`,
                                `host:8080` or `*`. Default: none for an agent or
                                a model, any for a command.'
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
                                  description: 'The files that it may change, as globs
                                    such as `src/**`. Default: all. Any other change
                                    is a Scope failure.'
                                  nullable: true
                                  properties:
                                    allow:
                                      description: What is allowed, in place of the
                                        default.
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
                                  description: How much of the repository a worker
                                    gets.
                                  enum:
                                  - None
                                  - Read
                                  - Write
                                  nullable: true
                                  type: string
                              type: object
                            merge:
                              description: 'Only false: no worker holds a credential
                                that can publish. A `merge` effect does that, after
                                a gate.'
                              nullable: true
                              type: boolean
                            tools:
                              description: 'Of `read`, `edit`, `shell`, `search`,
                                `fetch`, `ask`, `SERVER/TOOL` and `SERVER/*`. Default:
                                the role''s MCP servers and, for a native agent, `read`,
                                `edit`, `shell` and, if the workflow has `questions`,
                                `ask`.'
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
                              description: 'Run a native agent with the rights of
                                the runner''s user, as a machine without Landlock
                                must. It needs `egress: {allow: ["*"]}`.'
                              type: boolean
                          type: object
                        successCriteria:
                          description: What success means. A criterion with a `check`
                            is enforced.
                          items:
                            description: One part of what success means.
                            properties:
                              check:
                                description: CEL over `input`, `outputs` and `verdict`
                                  that must be true.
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
                        verdicts:
                          description: The words that it may end with. If there are
                            any, it must give one.
                          items:
                            description: A word that a worker may end with.
                            properties:
                              class:
                                description: The kind of a failure, which chooses
                                  the recovery.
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
                                description: Whether it fails the node. The node keeps
                                  its outputs.
                                type: boolean
                              name:
                                description: The word.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        worker:
                          description: What does the job.
                          properties:
                            apiKeyRef:
                              description: The Secret with the provider's key. Only
                                the runner holds it.
                              nullable: true
                              properties:
                                key:
                                  description: 'The key in it. Default: `ANTHROPIC_API_KEY`,
                                    `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider.'
                                  nullable: true
                                  type: string
                                name:
                                  description: The Secret.
                                  type: string
                                optional:
                                  description: Whether the work may start without
                                    it.
                                  type: boolean
                              required:
                              - name
                              type: object
                            command:
                              description: 'For `command` and `acp`: the program and
                                its arguments. No shell is implied. For another native
                                agent: a program in place of its own.'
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
                              description: The base URL of a compatible API, with
                                its version, such as `http://llm:8080/v1`.
                              nullable: true
                              type: string
                            env:
                              description: 'For a program: environment variables.'
                              items:
                                description: An environment variable, with either
                                  `value` or `valueFrom`.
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
                                        description: A key of a Secret in the run's
                                          namespace.
                                        properties:
                                          key:
                                            description: The key in it.
                                            type: string
                                          name:
                                            description: The Secret.
                                            type: string
                                          optional:
                                            description: Whether the work may start
                                              without it.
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
                              description: 'For `command`: the failure class of exit
                                codes. Any other but 0 is Logic.'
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
                                    maximum: 255
                                    minimum: 0
                                    type: integer
                                required:
                                - class
                                - code
                                type: object
                              type: array
                            image:
                              description: 'The container image. Default: the installation''s
                                for this type. With no cluster, programs run on the
                                machine itself.'
                              nullable: true
                              type: string
                            login:
                              description: 'For `claude-code` and `codex`: use the
                                machine''s own subscription login. Cost is then only
                                reported, not limited.'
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
                      required:
                      - instructions
                      - worker
                      type: object
                    recovery:
                      description: How to recover, by failure class. By default Environment
                        is retried twice.
                      items:
                        description: |-
                          How to recover from some classes of failure. The steps are tried in the order retry, repair, supervisor, person.
                          The same failure three times ends the retries, and the repairs once one has been tried.
                        properties:
                          classes:
                            description: The classes that this rule is for. Empty
                              means every class that no other rule names.
                            items:
                              description: The kind of a failure, which chooses the
                                recovery.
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
                            type: array
                          person:
                            description: End in a dead letter, whatever `onFailure`
                              says.
                            type: boolean
                          repair:
                            description: Have a role mend the cause, then try again.
                            nullable: true
                            properties:
                              max:
                                description: How often it may be asked. Default 1.
                                format: int64
                                maximum: 4294967295
                                minimum: 0
                                nullable: true
                                type: integer
                              role:
                                description: The AgentRole. Its input is `node`, `failure`,
                                  `input` and `outputs`.
                                type: string
                            required:
                            - role
                            type: object
                          retry:
                            description: Try again after a pause.
                            nullable: true
                            properties:
                              backoff:
                                description: The first pause, which doubles each time.
                                  Default 1s.
                                nullable: true
                                pattern: ^([0-9]+(d|h|m|s|ms))+$
                                type: string
                              max:
                                description: How many retries.
                                format: int64
                                maximum: 4294967295
                                minimum: 0
                                type: integer
                              maxBackoff:
                                description: The longest pause. Default 5m.
                                nullable: true
                                pattern: ^([0-9]+(d|h|m|s|ms))+$
                                type: string
                            required:
                            - max
                            type: object
                          supervisor:
                            description: Let a role choose between another try, a
                              person and giving up.
                            nullable: true
                            properties:
                              max:
                                description: How often it may be asked. Default 1.
                                format: int64
                                maximum: 4294967295
                                minimum: 0
                                nullable: true
                                type: integer
                              role:
                                description: The AgentRole. Its input is `node`, `failure`,
                                  `input` and `outputs`.
                                type: string
                            required:
                            - role
                            type: object
                        type: object
                      type: array
                    required:
                      description: It cannot be skipped, has no `when`, and a run
                        cannot replace its worker.
                      type: boolean
                    reuse:
                      description: Reuse the result of an earlier run in this namespace
                        with the same role, contract, input and worker.
                      nullable: true
                      properties:
                        maxAge:
                          description: The age past which a result is made again.
                          pattern: ^([0-9]+(d|h|m|s|ms))+$
                          type: string
                      required:
                      - maxAge
                      type: object
                    subworkflow:
                      description: Runs another Workflow as part of this run, with
                        `with` as its input.
                      nullable: true
                      properties:
                        workflow:
                          description: The Workflow.
                          type: string
                      required:
                      - workflow
                      type: object
                    supervisor:
                      description: A role decides, among the moves granted here.
                      nullable: true
                      properties:
                        approve:
                          description: 'It may approve: the run goes on.'
                          type: boolean
                        ask:
                          description: It may hand the decision to a person.
                          nullable: true
                          properties:
                            approvers:
                              description: 'Who may decide. Default: any person who
                                may create Decisions.'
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
                              description: How long to wait before the run fails.
                              nullable: true
                              pattern: ^([0-9]+(d|h|m|s|ms))+$
                              type: string
                          type: object
                        block:
                          description: It may block, which fails the node.
                          type: boolean
                        choose:
                          description: It may choose one of these nodes; the others
                            are Skipped.
                          items:
                            type: string
                          type: array
                        revise:
                          description: It may send the work back.
                          nullable: true
                          properties:
                            max:
                              description: How often the work may be sent back.
                              format: int64
                              maximum: 4294967295
                              minimum: 0
                              type: integer
                            to:
                              description: The node from which the path runs again.
                              type: string
                          required:
                          - max
                          - to
                          type: object
                        role:
                          description: The AgentRole. Its verdicts are replaced by
                            the moves, and it also hands back its `reason`.
                          type: string
                      required:
                      - role
                      type: object
                    task:
                      description: Runs a command under an output contract.
                      nullable: true
                      properties:
                        command:
                          description: The program and its arguments. No shell is
                            implied, and nothing is expanded.
                          items:
                            type: string
                          type: array
                        env:
                          description: Environment variables.
                          items:
                            description: An environment variable, with either `value`
                              or `valueFrom`.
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
                                        description: Whether the work may start without
                                          it.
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
                          description: The failure class of exit codes. Any other
                            but 0 is Logic.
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
                                maximum: 255
                                minimum: 0
                                type: integer
                            required:
                            - class
                            - code
                            type: object
                          type: array
                        image:
                          description: The container image. The default has a shell
                            and git. With no cluster, the command runs on the machine
                            itself.
                          nullable: true
                          type: string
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
                                description: 'For a `json` output: the runner writes
                                  it, as a list of the `url` and `text` of each page
                                  that `fetch` gave.'
                                type: boolean
                              keep:
                                description: 'For a `file` or `directory`: it stays
                                  on the paired machine that made it, and the nodes
                                  that read it run there.'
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
                                description: Its largest size. Default 1 MiB for a
                                  value, 1 GiB for a file or directory.
                                format: int64
                                minimum: 0
                                nullable: true
                                type: integer
                              name:
                                description: Its name, and its entry in the folder
                                  `REMIT_OUTPUT`.
                                type: string
                              required:
                                description: Whether it must be there. Default true.
                                nullable: true
                                type: boolean
                              schema:
                                description: A JSON Schema for a `json`, `text` or
                                  `markdown` output.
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
                              description: What it may do in the run's namespace,
                                with a token that ends with the attempt. The author
                                must hold these rights.
                              items:
                                description: Verbs on resources of the run's namespace,
                                  as in a Role.
                                properties:
                                  apiGroups:
                                    description: 'Such as `apps`. Default: the core
                                      group.'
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
                              description: 'Hosts, as `example.com`, `*.example.com`,
                                `host:8080` or `*`. Default: none for an agent or
                                a model, any for a command.'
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
                                  description: 'The files that it may change, as globs
                                    such as `src/**`. Default: all. Any other change
                                    is a Scope failure.'
                                  nullable: true
                                  properties:
                                    allow:
                                      description: What is allowed, in place of the
                                        default.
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
                                  description: How much of the repository a worker
                                    gets.
                                  enum:
                                  - None
                                  - Read
                                  - Write
                                  nullable: true
                                  type: string
                              type: object
                            merge:
                              description: 'Only false: no worker holds a credential
                                that can publish. A `merge` effect does that, after
                                a gate.'
                              nullable: true
                              type: boolean
                            tools:
                              description: 'Of `read`, `edit`, `shell`, `search`,
                                `fetch`, `ask`, `SERVER/TOOL` and `SERVER/*`. Default:
                                the role''s MCP servers and, for a native agent, `read`,
                                `edit`, `shell` and, if the workflow has `questions`,
                                `ask`.'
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
                              description: 'Run a native agent with the rights of
                                the runner''s user, as a machine without Landlock
                                must. It needs `egress: {allow: ["*"]}`.'
                              type: boolean
                          type: object
                        successCriteria:
                          description: What success means. A criterion with a `check`
                            is enforced.
                          items:
                            description: One part of what success means.
                            properties:
                              check:
                                description: CEL over `input`, `outputs` and `verdict`
                                  that must be true.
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
                        verdicts:
                          description: The words that it may end with. If there are
                            any, it must give one.
                          items:
                            description: A word that a worker may end with.
                            properties:
                              class:
                                description: The kind of a failure, which chooses
                                  the recovery.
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
                                description: Whether it fails the node. The node keeps
                                  its outputs.
                                type: boolean
                              name:
                                description: The word.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                      type: object
                    timeout:
                      description: The longest that one attempt, loop, subworkflow
                        or wait may take.
                      nullable: true
                      pattern: ^([0-9]+(d|h|m|s|ms))+$
                      type: string
                    wait:
                      description: Waits for a signal, an event, or a Kubernetes object's
                        state.
                      nullable: true
                      properties:
                        event:
                          description: An event, which becomes the output `event`.
                          nullable: true
                          properties:
                            connection:
                              description: 'The connection that must deliver it, unless
                                `remit emit` does. Default: any in the namespace.'
                              nullable: true
                              type: string
                            repository:
                              description: 'The repository that it must be about,
                                as `owner/name`. Default: any.'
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
                              description: Users of the forge who count as members,
                                where its payloads do not show that they are.
                              items:
                                type: string
                              type: array
                            when:
                              description: CEL that also sees `event`. The wait ends
                                with the first event for which it is true.
                              nullable: true
                              type: string
                          type: object
                        object:
                          description: A Kubernetes object's state.
                          nullable: true
                          properties:
                            apiVersion:
                              description: Such as `apps/v1`.
                              type: string
                            kind:
                              description: Such as `Deployment`. Never a Secret.
                              type: string
                            name:
                              description: The object's name.
                              nullable: true
                              type: string
                            nameFrom:
                              description: CEL for `name`.
                              nullable: true
                              type: string
                            namespace:
                              description: 'Its namespace. Default: the run''s.'
                              nullable: true
                              type: string
                            outputs:
                              additionalProperties:
                                type: string
                              description: 'Name to CEL that also sees `object`: the
                                node''s outputs.'
                              type: object
                            serviceAccountName:
                              description: The service account of the run's namespace
                                whose rights read it. The Workflow's author must be
                                allowed to use it.
                              type: string
                            until:
                              description: CEL that also sees `object`. The wait ends
                                when it is true.
                              type: string
                          required:
                          - apiVersion
                          - kind
                          - serviceAccountName
                          - until
                          type: object
                        signal:
                          description: A Decision with the action Signal. Its value
                            becomes the output `value`.
                          nullable: true
                          properties:
                            schema:
                              description: A JSON Schema for its value.
                              x-kubernetes-preserve-unknown-fields: true
                            senders:
                              description: 'Who may send it, service accounts included.
                                Default: anyone who may create Decisions.'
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
                          type: object
                      type: object
                    when:
                      description: CEL. If false, the node is Skipped and what follows
                        still runs.
                      nullable: true
                      type: string
                    with:
                      additionalProperties:
                        type: string
                      description: 'Name to CEL: the only data that the node receives,
                        at most 4 MiB.'
                      type: object
                  required:
                  - name
                  type: object
                type: array
              notify:
                description: Whom to tell of a run's gates, dead letters and end.
                  In a subworkflow, the root's apply instead.
                items:
                  description: Messages to one connection.
                  properties:
                    about:
                      description: 'What to tell of. Default: everything.'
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
              outputs:
                additionalProperties:
                  type: string
                description: 'Name to CEL: what a run that succeeds hands back.'
                type: object
              placement:
                description: Where attempts run, unless their node says. A subworkflow
                  without it takes its caller's.
                nullable: true
                properties:
                  pod:
                    description: Run in a new pod, with these settings.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: The most that it may use.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that its node must have. The installation's
                          win.
                        type: object
                      requests:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: What the worker needs, such as `cpu` and `memory`.
                        type: object
                      tolerations:
                        description: Taints that its node may have.
                        items:
                          description: The pod this Toleration is attached to tolerates
                            any taint that matches the triple <key,value,effect> using
                            the matching operator <operator>.
                          properties:
                            effect:
                              description: Effect indicates the taint effect to match.
                                Empty means match all taint effects. When specified,
                                allowed values are NoSchedule, PreferNoSchedule and
                                NoExecute.
                              type: string
                            key:
                              description: Key is the taint key that the toleration
                                applies to. Empty means match all taint keys. If the
                                key is empty, operator must be Exists; this combination
                                means to match all values and all keys.
                              type: string
                            operator:
                              description: Operator represents a key's relationship
                                to the value. Valid operators are Exists and Equal.
                                Defaults to Equal. Exists is equivalent to wildcard
                                for value, so that a pod can tolerate all taints of
                                a particular category.
                              type: string
                            tolerationSeconds:
                              description: TolerationSeconds represents the period
                                of time the toleration (which must be of effect NoExecute,
                                otherwise this field is ignored) tolerates the taint.
                                By default, it is not set, which means tolerate the
                                taint forever (do not evict). Zero and negative values
                                will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: Value is the taint value the toleration
                                matches to. If the operator is Exists, the value should
                                be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                  runner:
                    description: Run on a paired machine or in a warm pool.
                    nullable: true
                    properties:
                      folders:
                        description: Folders that the machine's owner must have mapped.
                          The worker may read each, at `$REMIT_FOLDER_NAME`.
                        items:
                          type: string
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Only those with all of these labels.
                        type: object
                      name:
                        description: Only this one.
                        nullable: true
                        type: string
                    type: object
                  waitTimeout:
                    description: 'How long an attempt may wait to start. Default:
                      1h for a Runner, 10m for a pod. It is not part of `timeout`.'
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                type: object
              questions:
                description: Lets agents ask questions, and says who answers. A subworkflow
                  without it takes its caller's.
                nullable: true
                properties:
                  approvers:
                    description: 'Who may. Default: any person who may create Decisions.'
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
                  supervisor:
                    description: An AgentRole that is asked first, and answers or
                      passes the question on. Its input is `node`, `question` and
                      `input`.
                    nullable: true
                    type: string
                  timeout:
                    description: How long the agent waits before it is told that nobody
                      answered. Default 1h.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                type: object
              routing:
                description: The workers for roles that have none, and how to choose
                  among them. A subworkflow has its own.
                nullable: true
                properties:
                  fallback:
                    description: 'The candidate that runs until it and another have
                      20 comparable results each. Default: the first.'
                    nullable: true
                    type: string
                  maxAge:
                    description: How long the snapshot, and each of the namespace's
                      results, counts. Default 90d.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  policy:
                    description: What to choose a worker by.
                    enum:
                    - Manual
                    - Balanced
                    - HighestReliability
                    - LowestConsumption
                    nullable: true
                    type: string
                  pool:
                    description: The workers. Each must be able to run each role that
                      has none.
                    items:
                      description: One worker of a pool.
                      properties:
                        name:
                          description: Its name, unique in the pool.
                          type: string
                        worker:
                          description: The worker, with its model and effort.
                          properties:
                            apiKeyRef:
                              description: The Secret with the provider's key. Only
                                the runner holds it.
                              nullable: true
                              properties:
                                key:
                                  description: 'The key in it. Default: `ANTHROPIC_API_KEY`,
                                    `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider.'
                                  nullable: true
                                  type: string
                                name:
                                  description: The Secret.
                                  type: string
                                optional:
                                  description: Whether the work may start without
                                    it.
                                  type: boolean
                              required:
                              - name
                              type: object
                            command:
                              description: 'For `command` and `acp`: the program and
                                its arguments. No shell is implied. For another native
                                agent: a program in place of its own.'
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
                              description: The base URL of a compatible API, with
                                its version, such as `http://llm:8080/v1`.
                              nullable: true
                              type: string
                            env:
                              description: 'For a program: environment variables.'
                              items:
                                description: An environment variable, with either
                                  `value` or `valueFrom`.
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
                                        description: A key of a Secret in the run's
                                          namespace.
                                        properties:
                                          key:
                                            description: The key in it.
                                            type: string
                                          name:
                                            description: The Secret.
                                            type: string
                                          optional:
                                            description: Whether the work may start
                                              without it.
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
                              description: 'For `command`: the failure class of exit
                                codes. Any other but 0 is Logic.'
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
                                    maximum: 255
                                    minimum: 0
                                    type: integer
                                required:
                                - class
                                - code
                                type: object
                              type: array
                            image:
                              description: 'The container image. Default: the installation''s
                                for this type. With no cluster, programs run on the
                                machine itself.'
                              nullable: true
                              type: string
                            login:
                              description: 'For `claude-code` and `codex`: use the
                                machine''s own subscription login. Cost is then only
                                reported, not limited.'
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
                      required:
                      - name
                      - worker
                      type: object
                    type: array
                  snapshot:
                    description: Measurements to go by until the namespace has its
                      own.
                    nullable: true
                    properties:
                      scores:
                        description: One for each role and worker that was measured.
                        items:
                          description: How one worker did in one role. Give `candidate`,
                            or `worker` with its `model` and `effort`.
                          properties:
                            accepted:
                              description: How many of them were accepted.
                              format: int64
                              maximum: 4294967295
                              minimum: 0
                              type: integer
                            candidate:
                              description: The name of the worker in the pool.
                              nullable: true
                              type: string
                            costUsd:
                              description: The mean cost of a result, accepted or
                                not.
                              nullable: true
                              pattern: ^[0-9]+(\.[0-9]{1,6})?$
                              type: string
                            effort:
                              description: How hard a model reasons.
                              enum:
                              - low
                              - medium
                              - high
                              nullable: true
                              type: string
                            latency:
                              description: The mean time to a result.
                              nullable: true
                              pattern: ^([0-9]+(d|h|m|s|ms))+$
                              type: string
                            model:
                              description: The worker's model.
                              nullable: true
                              type: string
                            results:
                              description: How many checked results there were.
                              format: int64
                              maximum: 4294967295
                              minimum: 0
                              type: integer
                            role:
                              description: 'The AgentRole. Default: any role that
                                has no score of its own.'
                              nullable: true
                              type: string
                            worker:
                              description: A kind of worker.
                              enum:
                              - command
                              - model
                              - claude-code
                              - codex
                              - antigravity
                              - acp
                              nullable: true
                              type: string
                          required:
                          - accepted
                          - results
                          type: object
                        type: array
                      source:
                        description: Where its figures come from.
                        nullable: true
                        type: string
                      takenAt:
                        description: When it was measured.
                        format: date-time
                        type: string
                      version:
                        description: 'The version of this format: 1.'
                        format: int64
                        maximum: 4294967295
                        minimum: 0
                        type: integer
                    required:
                    - takenAt
                    - version
                    type: object
                  trialPercent:
                    description: The share of first attempts that goes to the least
                      tried candidate, so that it gathers results. Default 0.
                    format: int64
                    maximum: 50
                    minimum: 0
                    nullable: true
                    type: integer
                type: object
              topUp:
                description: Ask people for more when the envelope runs out, where
                  the run would otherwise fail.
                nullable: true
                properties:
                  approvers:
                    description: 'Who may. Default: any person who may create Decisions.'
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
                    description: How long to wait before the run fails.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                type: object
              triggers:
                description: What starts runs of it. They are no part of its plan.
                items:
                  description: One way in which runs start. It has exactly one of
                    `schedule`, `event`, `change` and `request`.
                  properties:
                    change:
                      description: 'On every change: a pull request that is opened
                        or pushed to, and a push to the default branch.'
                      nullable: true
                      properties:
                        connection:
                          description: 'The connection that must deliver it, unless
                            `remit emit` does. Default: any in the namespace.'
                          nullable: true
                          type: string
                        repository:
                          description: 'The repository that it must be about, as `owner/name`.
                            Default: any.'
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
                          description: Users of the forge who count as members, where
                            its payloads do not show that they are.
                          items:
                            type: string
                          type: array
                      type: object
                    commitStatus:
                      description: Shows how the run stands on the commit that a forge's
                        event is about. The connection needs a `url` and a `token`.
                      nullable: true
                      properties:
                        failOn:
                          description: Verdicts with which a run that succeeds still
                            shows as a failure.
                          items:
                            type: string
                          type: array
                      type: object
                    event:
                      description: On events of some types.
                      nullable: true
                      properties:
                        connection:
                          description: 'The connection that must deliver it, unless
                            `remit emit` does. Default: any in the namespace.'
                          nullable: true
                          type: string
                        repository:
                          description: 'The repository that it must be about, as `owner/name`.
                            Default: any.'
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
                          description: Users of the forge who count as members, where
                            its payloads do not show that they are.
                          items:
                            type: string
                          type: array
                      type: object
                    key:
                      description: CEL over `event`. Only runs with the same key overlap.
                      nullable: true
                      type: string
                    maxPerHour:
                      description: The most runs that it starts in an hour. Default
                        60.
                      format: int64
                      maximum: 4294967295
                      minimum: 0
                      nullable: true
                      type: integer
                    name:
                      description: 'Its name, unique in the list: at most 30 lower-case
                        letters, digits and `-`.'
                      type: string
                    overlap:
                      description: What a trigger does while its last run has not
                        ended.
                      enum:
                      - Allow
                      - Skip
                      - Replace
                      nullable: true
                      type: string
                    request:
                      description: 'On request: a comment that starts with `/remit`
                        and this trigger''s name, or `remit emit request`.'
                      nullable: true
                      properties:
                        connection:
                          description: 'The connection that must deliver it, unless
                            `remit emit` does. Default: any in the namespace.'
                          nullable: true
                          type: string
                        repository:
                          description: 'The repository that it must be about, as `owner/name`.
                            Default: any.'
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
                          description: Users of the forge who count as members, where
                            its payloads do not show that they are.
                          items:
                            type: string
                          type: array
                      type: object
                    schedule:
                      description: At set times.
                      nullable: true
                      properties:
                        cron:
                          description: Minute, hour, day of the month, month and day
                            of the week; or such as `@daily`.
                          type: string
                        missed:
                          description: What becomes of times that a schedule has missed.
                          enum:
                          - RunLatest
                          - Skip
                          nullable: true
                          type: string
                        timeZone:
                          description: An IANA name, such as `Europe/Berlin`. Default
                            UTC.
                          nullable: true
                          type: string
                      required:
                      - cron
                      type: object
                    suspend:
                      description: While true, it starts nothing, and it does not
                        catch up afterwards.
                      type: boolean
                    when:
                      description: CEL over `event`. If false, nothing starts.
                      nullable: true
                      type: string
                    with:
                      additionalProperties:
                        type: string
                      description: 'Name to CEL over `event`: the run''s input.'
                      type: object
                  required:
                  - name
                  type: object
                type: array
              verdict:
                description: CEL for the verdict of a run that succeeds.
                nullable: true
                type: string
              workspace:
                description: Where workers work, and what is kept of it.
                nullable: true
                properties:
                  credentialsRef:
                    description: A Secret with `password` and, optionally, `username`.
                      Workers never see it. It needs a fixed `repository`.
                    nullable: true
                    properties:
                      name:
                        description: Its name.
                        type: string
                    required:
                    - name
                    type: object
                  forge:
                    description: 'The service that hosts the repository, for effects.
                      Default: by its host, for github.com and gitlab.com.'
                    nullable: true
                    properties:
                      endpoint:
                        description: 'The API''s base URL. Default: the usual one
                          for the repository''s host.'
                        nullable: true
                        type: string
                      type:
                        description: Its API.
                        enum:
                        - GitHub
                        - GitLab
                        type: string
                    required:
                    - type
                    type: object
                  mode:
                    description: What a worker may do with the workspace.
                    enum:
                    - ReadOnly
                    - Artifacts
                    - Worktree
                    - Branch
                    nullable: true
                    type: string
                  ref:
                    description: A branch, tag or full commit id. Default HEAD.
                    nullable: true
                    type: string
                  refFrom:
                    description: CEL over `input` for `ref`.
                    nullable: true
                    type: string
                  repository:
                    description: The repository's `https`, `http` or `git` URL or,
                      with no cluster, a path.
                    nullable: true
                    type: string
                  repositoryFrom:
                    description: CEL over `input` for `repository`.
                    nullable: true
                    type: string
                  trustedConfig:
                    description: The digests of the repository's hooks, MCP servers
                      and plugins that agents may load, from a node's `agentConfig`.
                      Any other is quarantined.
                    items:
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    type: array
                type: object
            type: object
          status:
            description: Whether the workflow can run.
            nullable: true
            properties:
              conditions:
                description: Ready; Reconciling while a role or subworkflow is missing;
                  Stalled while it is invalid.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed.  If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              revisions:
                description: The digests of its ten latest plans, newest first. A
                  run may name one.
                items:
                  pattern: ^sha256:[0-9a-f]{64}$
                  type: string
                type: array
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
                          maximum: 4294967295
                          minimum: 0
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
                            description: When its event came, or its schedule was
                              due.
                            format: date-time
                            type: string
                        required:
                        - name
                        - time
                        type: object
                      description: By key, its runs that had not ended when it last
                        fired. Empty if they may overlap.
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
                          description: The cron expression and zone that this is about.
                            If they change, it begins afresh.
                          type: string
                        through:
                          description: Each time up to this one has started a run
                            or been skipped.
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
                      minimum: 0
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
        title: Workflow
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    remit.dev/installation: remit-system
    remit.dev/namespaces: '*'
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
  namespace: remit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-gateway
  namespace: remit-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - https:remit:gateway
  resources:
  - services/proxy
  verbs:
  - get
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
  namespace: remit-system
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - remit-signing-key
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - remit-tls
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - update
- apiGroups:
  - ""
  resourceNames:
  - remit-authorities
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
  - create
  - update
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-spend
  namespace: remit-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - remit-spend
  resources:
  - configmaps
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-approver
rules:
- apiGroups:
  - remit.dev
  resources:
  - workflows
  - agentroles
  - workflowruns
  - decisions
  - runnerbindings
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - remit.dev
  resources:
  - workflowruns/log
  - agentroles/memory
  verbs:
  - get
- apiGroups:
  - remit.dev
  resources:
  - accessrequests
  verbs:
  - create
- apiGroups:
  - remit.dev
  resources:
  - decisions
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-catalog
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - remit.dev
  resources:
  - workflows
  - agentroles
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - remit-catalog
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
- apiGroups:
  - ""
  resourceNames:
  - remit-watcher
  resources:
  - serviceaccounts
  verbs:
  - use
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  name: remit-editor
rules:
- apiGroups:
  - remit.dev
  resources:
  - workflows
  - agentroles
  - workflowruns
  - decisions
  - runnerbindings
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - remit.dev
  resources:
  - workflowruns/log
  - agentroles/memory
  verbs:
  - get
- apiGroups:
  - remit.dev
  resources:
  - accessrequests
  verbs:
  - create
- apiGroups:
  - remit.dev
  resources:
  - workflows
  - agentroles
  - workflowruns
  - runnerbindings
  verbs:
  - create
  - update
  - patch
  - delete
  - deletecollection
- apiGroups:
  - remit.dev
  resources:
  - workflows/events
  verbs:
  - create
- apiGroups:
  - remit.dev
  resources:
  - agentroles/memory
  verbs:
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
rules:
- apiGroups:
  - remit.dev
  resources:
  - workflows
  - agentroles
  - workflowruns
  - decisions
  - runnerbindings
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - remit.dev
  resources:
  - workflows/status
  - agentroles/status
  - workflowruns/status
  - decisions/status
  - runnerbindings/status
  verbs:
  - patch
- apiGroups:
  - remit.dev
  resources:
  - workflowruns/status
  verbs:
  - update
- apiGroups:
  - remit.dev
  resources:
  - workflowruns
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resourceNames:
  - remit-connections
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - remit.dev
  resources:
  - workflowruns
  - decisions
  verbs:
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - remit
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - workflows.remit.dev
  - agentroles.remit.dev
  - workflowruns.remit.dev
  - decisions.remit.dev
  - runnerbindings.remit.dev
  - accessrequests.remit.dev
  resources:
  - customresourcedefinitions
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: remit-viewer
rules:
- apiGroups:
  - remit.dev
  resources:
  - workflows
  - agentroles
  - workflowruns
  - decisions
  - runnerbindings
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - remit.dev
  resources:
  - workflowruns/log
  - agentroles/memory
  verbs:
  - get
- apiGroups:
  - remit.dev
  resources:
  - accessrequests
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-gateway
  namespace: remit-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: remit-gateway
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
  namespace: remit-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: remit-operator
subjects:
- kind: ServiceAccount
  name: remit-operator
  namespace: remit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-spend
  namespace: remit-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: remit-spend
subjects:
- kind: ServiceAccount
  name: remit-operator
  namespace: remit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-catalog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: remit-catalog
subjects:
- kind: ServiceAccount
  name: remit-operator
  namespace: remit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: remit-operator
subjects:
- kind: ServiceAccount
  name: remit-operator
  namespace: remit-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-authorities
  namespace: remit-system
---
apiVersion: v1
data:
  config.json: |
    {
      "agentImages": {},
      "attempts": {
        "resources": {
          "limits": {
            "memory": "2Gi"
          },
          "requests": {
            "cpu": "100m",
            "memory": "128Mi"
          }
        },
        "runAsUser": 65532,
        "workSize": "20Gi"
      },
      "clusterRules": [],
      "elected": false,
      "envelope": {
        "ceilings": {},
        "defaults": {}
      },
      "namespace": "remit-system",
      "prices": {},
      "retention": {
        "records": {},
        "runs": {
          "maxCount": 10000
        },
        "sweep": {
          "every": "6h",
          "grace": "1d"
        }
      },
      "runner": {
        "image": "remit-runner:0.1.0",
        "pullPolicy": "IfNotPresent"
      },
      "store": {
        "folder": "/store/remit"
      },
      "telemetry": {
        "logFormat": "text"
      },
      "tenants": {
        "defaults": {},
        "namespaces": {}
      }
    }
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
  namespace: remit-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-spend
  namespace: remit-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit
  namespace: remit-system
spec:
  ports:
  - appProtocol: https
    name: gateway
    port: 443
    targetPort: gateway
  - appProtocol: https
    name: admission
    port: 9443
    targetPort: admission
  - appProtocol: http
    name: metrics
    port: 8080
    targetPort: metrics
  selector:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: remit
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-store
  namespace: remit-system
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 10Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-operator
  namespace: remit-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: remit
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        remit.dev/config: 5cae63d16aa7d8a9b9069671b1e9f6a5ffc87967ff3e621c3108dca30dd560c8
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: remit
        app.kubernetes.io/name: remit
        app.kubernetes.io/version: 0.1.0
        remit.dev/replicas: alone
    spec:
      containers:
      - args:
        - serve
        - --config
        - /etc/remit/config.json
        env:
        - name: RUST_LOG
          value: info
        - name: GLIBC_TUNABLES
          value: glibc.malloc.arena_max=2:glibc.malloc.mmap_threshold=131072
        image: remit-operator:0.1.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /live
            port: metrics
          timeoutSeconds: 5
        name: operator
        ports:
        - containerPort: 8443
          name: gateway
        - containerPort: 9443
          name: admission
        - containerPort: 8080
          name: metrics
        readinessProbe:
          httpGet:
            path: /ready
            port: metrics
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 120
          httpGet:
            path: /live
            port: metrics
          periodSeconds: 1
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/remit
          name: config
          readOnly: true
        - mountPath: /store
          name: store
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: remit-operator
      volumes:
      - configMap:
          name: remit-operator
        name: config
      - name: store
        persistentVolumeClaim:
          claimName: remit-store
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-access-request
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - remit.dev
      apiVersions:
      - '*'
      operations:
      - CREATE
      resources:
      - accessrequests
  validations:
  - expression: request.?dryRun.orValue(false)
    message: an AccessRequest holds a ticket and is never stored, so create it as
      a dry run
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-catalog
spec:
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:remit-system:remit-operator'
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - remit.dev
      apiVersions:
      - '*'
      operations:
      - CREATE
      resources:
      - workflows
      - agentroles
  validations:
  - expression: '''remit.dev/catalog'' in namespaceObject.metadata.?labels.orValue({})
      && ''remit.dev/catalog-version'' in object.metadata.?labels.orValue({})'
    message: Remit's operator may create only copies of the catalog, in a namespace
      that asks for them
    reason: Forbidden
  - expression: |-
      !variables.spec.?permissions.?cluster.hasValue() && variables.nodes.all(it,

        !it.?task.?permissions.?cluster.hasValue() && !it.?prompt.?permissions.?cluster.hasValue() &&
        it.?wait.?object.?serviceAccountName.orValue('remit-watcher') == 'remit-watcher')
    message: a copy of the catalog gives no rights in the cluster
    reason: Forbidden
  - expression: variables.spec.?triggers.orValue([]).all(it, it.?suspend.orValue(false))
    message: a copy of the catalog starts nothing until someone switches its triggers
      on
    reason: Forbidden
  variables:
  - expression: dyn(object.spec)
    name: spec
  - expression: variables.spec.?nodes.orValue([])
    name: nodes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-opened
spec:
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:remit-system:remit-operator'
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
  validations:
  - expression: size(variables.secretsClosed) == 0
    messageExpression: '''the Secret '' + string(variables.secretsClosed[0]) + ''
      is not open to Remit: '' + "add it to the Namespace''s annotation remit.dev/secrets"'
    reason: Forbidden
  - expression: size(variables.accountsClosed) == 0
    messageExpression: '''the service account '' + string(variables.accountsClosed[0])
      + '' is not open to Remit: '' + "add it to the Namespace''s annotation remit.dev/service-accounts"'
    reason: Forbidden
  - expression: size(variables.selectorsClosed) == 0
    messageExpression: '''the node selector '' + string(variables.selectorsClosed[0])
      + '' is not open to Remit: '' + "add it to the Namespace''s annotation remit.dev/node-selectors"'
    reason: Forbidden
  - expression: size(variables.tolerationsClosed) == 0
    messageExpression: '''the toleration '' + string(variables.tolerationsClosed[0])
      + '' is not open to Remit: '' + "add it to the Namespace''s annotation remit.dev/tolerations"'
    reason: Forbidden
  - expression: size(variables.resourcesClosed) == 0
    messageExpression: '''the resource '' + string(variables.resourcesClosed[0]) +
      '' is not open to Remit: '' + "add it to the Namespace''s annotation remit.dev/resources"'
    reason: Forbidden
  variables:
  - expression: object.spec.containers + object.spec.?initContainers.orValue([])
    name: containers
  - expression: object.spec.?volumes.orValue([])
    name: volumes
  - expression: |-
      (variables.containers.map(container, (

        container.?env.orValue([]).map(it, it.?valueFrom.?secretKeyRef.?name.orValue('')) +
        container.?envFrom.orValue([]).map(it, it.?secretRef.?name.orValue(''))
      ).join(',')) + variables.volumes.map(volume, (

        [volume.?secret.?secretName.orValue('')] +
        volume.?projected.?sources.orValue([]).map(it, it.?secret.?name.orValue(''))
      ).join(','))).join(',')
    name: secrets
  - expression: |-
      (object.spec.serviceAccountName == object.metadata.name && object.metadata.name.matches('-[0-9a-f]{20}$')) || (

        object.spec.serviceAccountName == 'default' &&
        object.spec.?imagePullSecrets.orValue([]).all(it, it.name in []) &&
        variables.volumes.all(volume, volume.?projected.?sources.orValue([]).all(it,
          !has(it.serviceAccountToken) || it.serviceAccountToken.?audience.orValue('') == 'remit.dev/gateway'))
      ) ? '' : string(object.spec.serviceAccountName)
    name: accounts
  - expression: object.metadata.?annotations[?'remit.dev/node-selectors'].orValue('')
    name: selectors
  - expression: object.metadata.?annotations[?'remit.dev/tolerations'].orValue('')
    name: tolerations
  - expression: object.metadata.?annotations[?'remit.dev/resources'].orValue('')
    name: resources
  - expression: |-
      '^(' + namespaceObject.metadata.?annotations[?'remit.dev/secrets'].orValue('')

        .findAll('[^,\\s]+').map(it, '\\Q' + it.replace('*', '\\E.*\\Q') + '\\E').join('|') + ')$'
    name: secretsOpen
  - expression: variables.secrets.split(',').filter(it, it != '' && !it.matches(variables.secretsOpen))
    name: secretsClosed
  - expression: |-
      '^(' + namespaceObject.metadata.?annotations[?'remit.dev/service-accounts'].orValue('')

        .findAll('[^,\\s]+').map(it, '\\Q' + it.replace('*', '\\E.*\\Q') + '\\E').join('|') + ')$'
    name: accountsOpen
  - expression: variables.accounts.split(',').filter(it, it != '' && !it.matches(variables.accountsOpen))
    name: accountsClosed
  - expression: |-
      '^(' + namespaceObject.metadata.?annotations[?'remit.dev/node-selectors'].orValue('')

        .findAll('[^,\\s]+').map(it, '\\Q' + it.replace('*', '\\E.*\\Q') + '\\E').join('|') + ')$'
    name: selectorsOpen
  - expression: variables.selectors.split(',').filter(it, it != '' && !it.matches(variables.selectorsOpen))
    name: selectorsClosed
  - expression: |-
      '^(' + namespaceObject.metadata.?annotations[?'remit.dev/tolerations'].orValue('')

        .findAll('[^,\\s]+').map(it, '\\Q' + it.replace('*', '\\E.*\\Q') + '\\E').join('|') + ')$'
    name: tolerationsOpen
  - expression: variables.tolerations.split(',').filter(it, it != '' && !it.matches(variables.tolerationsOpen))
    name: tolerationsClosed
  - expression: |-
      '^(' + namespaceObject.metadata.?annotations[?'remit.dev/resources'].orValue('')

        .findAll('[^,\\s]+').map(it, '\\Q' + it.replace('*', '\\E.*\\Q') + '\\E').join('|') + ')$'
    name: resourcesOpen
  - expression: variables.resources.split(',').filter(it, it != '' && !it.matches(variables.resourcesOpen))
    name: resourcesClosed
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-overlap
spec:
  matchConditions:
  - expression: |-
      object.metadata.?annotations[?"remit.dev/installation"].orValue("remit-system") !=

        "remit-system"
    name: of-another-installation
  - expression: |-
      oldObject == null || ["remit.dev/installation", "remit.dev/namespaces"]

        .exists(it, object.metadata.?annotations[?it] != oldObject.metadata.?annotations[?it])
    name: claim-changes
  matchConstraints:
    objectSelector:
      matchLabels:
        app.kubernetes.io/name: remit
    resourceRules:
    - apiGroups:
      - ""
      - admissionregistration.k8s.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - serviceaccounts
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
  validations:
  - expression: "false"
    message: 'Remit in remit-system already serves every namespace: give each installation
      a list of namespaces that no other has'
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-pods
spec:
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:remit-system:remit-operator'
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - pods
  validations:
  - expression: |-
      ["remit.dev/attempt", "remit.dev/pool"]

        .exists(label, label in (oldObject != null ? oldObject : object).metadata.?labels.orValue({}))
    message: Remit's operator may create and delete only the pods of attempts and
      pools
    reason: Forbidden
  - expression: |-
      request.operation != "UPDATE" || (

        oldObject.metadata.?annotations[?"remit.dev/key"].orValue("none") == "" &&
        object.spec == oldObject.spec && object.metadata.labels == oldObject.metadata.labels
      )
    message: Remit's operator may change a pod only to bind a pool's to its first
      key
    reason: Forbidden
  - expression: object == null || !request.namespace.startsWith('kube-')
    message: attempts may not run in this namespace, unless Remit's chart lists it
      in namespaces
    reason: Forbidden
  - expression: |-
      object == null || (

        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) &&
        !object.spec.?automountServiceAccountToken.orValue(true) &&
        object.spec.?volumes.orValue([]).all(it, !has(it.hostPath)) &&
        (object.spec.containers + object.spec.?initContainers.orValue([]))
          .all(it, !it.?securityContext.?privileged.orValue(false))
      )
    message: the pod of an attempt has no privilege, nothing of its node's, and no
      service account's token
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-run-input
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - remit.dev
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - workflowruns
  validations:
  - expression: dyn(object.spec).?input == dyn(oldObject.spec).?input
    message: 'spec.input cannot be changed: create another run'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-runs
spec:
  matchConditions:
  - expression: request.userInfo.username == 'system:serviceaccount:remit-system:remit-operator'
    name: by-the-operator
  matchConstraints:
    resourceRules:
    - apiGroups:
      - remit.dev
      apiVersions:
      - '*'
      operations:
      - CREATE
      - UPDATE
      resources:
      - workflowruns
  validations:
  - expression: request.operation != "CREATE" || (has(object.spec.cause) && !has(object.spec.overrides)
      && !has(object.spec.skip))
    message: Remit's operator may create only a trigger's run, with no overrides and
      nothing skipped
    reason: Forbidden
  - expression: request.operation != "UPDATE" || (has(object.spec.cause) && object.spec.?cancel.orValue(false))
    message: Remit's operator may change a run only to cancel one that a trigger started
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-status
spec:
  matchConstraints:
    resourceRules:
    - apiGroups:
      - remit.dev
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resources:
      - '*/status'
  validations:
  - expression: request.userInfo.username == 'system:serviceaccount:remit-system:remit-operator'
    message: only Remit's operator writes status, which here is the one in remit-system
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-access-request
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-access-request
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-catalog
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-catalog
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-opened
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-opened
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-overlap
spec:
  policyName: remit-overlap
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-pods
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-pods
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-run-input
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-run-input
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-runs
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-runs
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit-status
spec:
  matchResources:
    namespaceSelector: {}
  policyName: remit-status
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    remit.dev/installation: remit-system
    remit.dev/namespaces: '*'
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: remit
      namespace: remit-system
      port: 9443
  failurePolicy: Fail
  name: decisions.remit.dev
  namespaceSelector: {}
  rules:
  - apiGroups:
    - remit.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - decisions
  sideEffects: None
  timeoutSeconds: 15
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: remit
      namespace: remit-system
      port: 9443
  failurePolicy: Ignore
  name: accessrequests.remit.dev
  namespaceSelector: {}
  rules:
  - apiGroups:
    - remit.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - accessrequests
  sideEffects: None
  timeoutSeconds: 15
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    remit.dev/installation: remit-system
    remit.dev/namespaces: '*'
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: remit
    app.kubernetes.io/name: remit
    app.kubernetes.io/version: 0.1.0
  name: remit
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: remit
      namespace: remit-system
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == 'CREATE' || object.spec != oldObject.spec
    name: definition-changes
  name: workflows.remit.dev
  namespaceSelector: {}
  rules:
  - apiGroups:
    - remit.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - workflows
  sideEffects: None
  timeoutSeconds: 15
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: remit
      namespace: remit-system
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == 'CREATE' || object.spec != oldObject.spec
    name: definition-changes
  name: agentroles.remit.dev
  namespaceSelector: {}
  rules:
  - apiGroups:
    - remit.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - agentroles
  sideEffects: None
  timeoutSeconds: 15
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: remit
      namespace: remit-system
      port: 9443
  failurePolicy: Fail
  name: workflowruns.remit.dev
  namespaceSelector: {}
  rules:
  - apiGroups:
    - remit.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - workflowruns
  sideEffects: None
  timeoutSeconds: 15
