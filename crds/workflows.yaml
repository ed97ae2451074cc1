# Generated from operator/api by tests/generate.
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
        description: >-
          A graph of commands, agents and human decisions, and the envelope that bounds
          each run of it.
        properties:
          spec:
            description: A graph of work, and its bounds.
            properties:
              deadLetter:
                description: Who handles failed nodes.
                nullable: true
                properties:
                  reviewers:
                    description: "Who may retry or skip a dead letter. Default: any person who may create Decisions."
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
                description: >-
                  The limits of each run. A run may tighten them. In a subworkflow, the root's
                  apply instead.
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
              inputSchema:
                description: >-
                  A JSON Schema that a run's input must meet. A top-level property that is left
                  out takes its `default`.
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
                          description: >-
                            CEL for the worker's `endpoint`. Null or empty keeps the worker's. No key is
                            sent to an endpoint chosen so.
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
                      required:
                      - role
                      type: object
                    always:
                      description: "Clean-up: it runs even when the run fails."
                      type: boolean
                    approval:
                      description: People decide.
                      nullable: true
                      properties:
                        approvers:
                          description: "Who may decide. Default: any person who may create Decisions. Service accounts never may."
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
                          description: Who takes over after each timeout. Approvals already given still count.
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
                          description: How many different people must approve. Default 1.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        revise:
                          description: Lets an approver send the work back.
                          nullable: true
                          properties:
                            max:
                              description: How often the work may be sent back.
                              format: int64
                              maximum: 4294967295.0
                              minimum: 0.0
                              type: integer
                            to:
                              description: The node from which the path runs again.
                              type: string
                          required:
                          - max
                          - to
                          type: object
                        timeout:
                          description: "How long to wait for them. Default: as long as the run may last."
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
                                description: The judge's verdict, for a branch with a judge.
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
                          description: An AgentRole whose verdict chooses the case. It receives `with`.
                          nullable: true
                          type: string
                      type: object
                    collect:
                      description: Gathers logs and events into a file.
                      nullable: true
                      properties:
                        kinds:
                          description: "The kinds of entry to keep. Default: all."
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
                          description: "The earlier nodes to gather from, with all that ran inside them. Default: its needs."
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
                          description: "The only hosts that it may reach: `api.example.com`, `*.example.com` or `host:8080`. Default, but for `http`: those of a fixed `repository` and of its forge."
                          items:
                            type: string
                          type: array
                        checks:
                          description: Waits for CI there.
                          nullable: true
                          properties:
                            names:
                              description: "The checks that must pass: GitHub's check runs and statuses, or GitLab's jobs."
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
                          description: "A Secret with the `password` or token that may publish and, optionally, `username`. Default, but for `pin`: the workspace's."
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
                              description: "CEL for the JSON body. Default: the node's `with`, if it has any."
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
                          description: Merges there. It must require a human gate that is `required`.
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
                              description: >-
                                CEL for the number of a pull request, which the forge merges if its head is
                                that commit.
                              nullable: true
                              type: string
                            squash:
                              description: "For a pull request: squash its commits."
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
                              description: "Which lines to set: each `KEY: VALUE # MARKER`."
                              type: string
                            repository:
                              description: The repository's `https`, `http` or `git` URL or, with no cluster, a path.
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
                              description: "The branch to merge into. Default: the repository's default branch."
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
                          description: >-
                            The `approval` nodes that must have been approved first. The commit that they
                            showed is the one published.
                          items:
                            type: string
                          type: array
                      type: object
                    fuse:
                      description: Makes one result from those of its needs.
                      nullable: true
                      properties:
                        by:
                          description: "CEL over `candidate.{name, verdict, outputs}`: the score for Best, the ballot for Vote (default: the verdict)."
                          nullable: true
                          type: string
                        role:
                          description: An AgentRole that makes the result. It receives `with` and `candidates`.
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
                      description: The loop whose body it belongs to, or the program that may call it.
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
                          description: "With Quorum: how many needs must succeed."
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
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
                          maximum: 4294967295.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        countFrom:
                          description: CEL for `count`.
                          nullable: true
                          type: string
                        maxIterations:
                          description: "With `until`: the iterations after which the loop fails."
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        over:
                          description: "CEL for a list: one iteration for each item."
                          nullable: true
                          type: string
                        parallel:
                          description: >-
                            How many iterations may run at once, with `count` or `over`. Default 1, at most
                            256.
                          format: int64
                          maximum: 4294967295.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        until:
                          description: "CEL, read after each iteration: the loop ends when it is true."
                          nullable: true
                          type: string
                      type: object
                    name:
                      description: "Its name, unique in the workflow: a letter, then letters, digits, `-` and `_`."
                      type: string
                    needs:
                      description: "The nodes of its scope that must end first. Default: the node before it, or the branch that targets it."
                      items:
                        type: string
                      nullable: true
                      type: array
                    onFailure:
                      description: What happens when a node has failed and recovery is spent.
                      enum:
                      - DeadLetter
                      - Fail
                      - Continue
                      nullable: true
                      type: string
                    placement:
                      description: "Where its attempts run. Default: as for the loop or the workflow that it is in."
                      nullable: true
                      properties:
                        pod:
                          description: Run in a new pod, with these settings.
                          nullable: true
                          properties:
                            limits:
                              additionalProperties:
                                description: |-
                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                  The serialization format is:

                                  ``` <quantity>        ::= <signedNumber><suffix>

                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                  The sign will be omitted unless the number is negative.

                                  Examples:

                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                x-kubernetes-int-or-string: true
                              description: The most that it may use.
                              type: object
                            nodeSelector:
                              additionalProperties:
                                type: string
                              description: Labels that its node must have. The installation's win.
                              type: object
                            requests:
                              additionalProperties:
                                description: |-
                                  Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                                  The serialization format is:

                                  ``` <quantity>        ::= <signedNumber><suffix>

                                  	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                                  <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                                  	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                                  <decimalSI>       ::= m | "" | k | M | G | T | P | E

                                  	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                                  <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                                  No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                                  When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                                  Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                                  - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                                  The sign will be omitted unless the number is negative.

                                  Examples:

                                  - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                                  Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                                  Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                                  This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                                x-kubernetes-int-or-string: true
                              description: What the worker needs, such as `cpu` and `memory`.
                              type: object
                            tolerations:
                              description: Taints that its node may have.
                              items:
                                description: >-
                                  The pod this Toleration is attached to tolerates any taint that matches the
                                  triple <key,value,effect> using the matching operator <operator>.
                                properties:
                                  effect:
                                    description: >-
                                      Effect indicates the taint effect to match. Empty means match all taint
                                      effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                    type: string
                                  key:
                                    description: >-
                                      Key is the taint key that the toleration applies to. Empty means match all
                                      taint keys. If the key is empty, operator must be Exists; this combination means to
                                      match all values and all keys.
                                    type: string
                                  operator:
                                    description: >-
                                      Operator represents a key's relationship to the value. Valid operators are
                                      Exists and Equal. Defaults to Equal. Exists is equivalent to wildcard for value, so
                                      that a pod can tolerate all taints of a particular category.
                                    type: string
                                  tolerationSeconds:
                                    description: >-
                                      TolerationSeconds represents the period of time the toleration (which must be
                                      of effect NoExecute, otherwise this field is ignored) tolerates the taint. By
                                      default, it is not set, which means tolerate the taint forever (do not evict). Zero
                                      and negative values will be treated as 0 (evict immediately) by the system.
                                    format: int64
                                    type: integer
                                  value:
                                    description: >-
                                      Value is the taint value the toleration matches to. If the operator is Exists,
                                      the value should be empty, otherwise just a regular string.
                                    type: string
                                type: object
                              type: array
                          type: object
                        runner:
                          description: Run on a paired machine or in a warm pool.
                          nullable: true
                          properties:
                            folders:
                              description: >-
                                Folders that the machine's owner must have mapped. The worker may read each, at
                                `$REMIT_FOLDER_NAME`.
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
                          description: "How long an attempt may wait to start. Default: 1h for a Runner, 10m for a pod. It is not part of `timeout`."
                          nullable: true
                          pattern: ^([0-9]+(d|h|m|s|ms))+$
                          type: string
                      type: object
                    program:
                      description: Your own code, which calls the nodes that are `inside` it.
                      nullable: true
                      properties:
                        command:
                          description: What starts it. No shell is implied. Leave it out if a paired machine serves it.
                          items:
                            type: string
                          type: array
                        env:
                          description: Environment variables.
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
                        image:
                          description: "The container image. Default: as for a task."
                          nullable: true
                          type: string
                        keep:
                          description: The values that it works out and remembers by itself stay on its paired machine.
                          type: boolean
                        name:
                          description: "The name that the code gives itself. Default: the node's."
                          nullable: true
                          type: string
                        outputSchema:
                          description: A JSON Schema that its outputs, as one object, must meet.
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: The version of the code that a run keeps to its end.
                          type: string
                      required:
                      - version
                      type: object
                    prompt:
                      description: One bounded agent call, with an inline prompt and contract.
                      nullable: true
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
                        instructions:
                          description: "What to do. It is never a template: data comes from `with`."
                          type: string
                        outputs:
                          description: "What it hands back. Default, but for a command: its answer, as the text `answer`."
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
                          description: What does the job.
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
                      required:
                      - instructions
                      - worker
                      type: object
                    recovery:
                      description: How to recover, by failure class. By default Environment is retried twice.
                      items:
                        description: |-
                          How to recover from some classes of failure. The steps are tried in the order retry, repair, supervisor, person.
                          The same failure three times ends the retries, and the repairs once one has been tried.
                        properties:
                          classes:
                            description: >-
                              The classes that this rule is for. Empty means every class that no other rule
                              names.
                            items:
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
                              type: string
                            type: array
                          person:
                            description: End in a dead letter, whatever `onFailure` says.
                            type: boolean
                          repair:
                            description: Have a role mend the cause, then try again.
                            nullable: true
                            properties:
                              max:
                                description: How often it may be asked. Default 1.
                                format: int64
                                maximum: 4294967295.0
                                minimum: 0.0
                                nullable: true
                                type: integer
                              role:
                                description: The AgentRole. Its input is `node`, `failure`, `input` and `outputs`.
                                type: string
                            required:
                            - role
                            type: object
                          retry:
                            description: Try again after a pause.
                            nullable: true
                            properties:
                              backoff:
                                description: The first pause, which doubles each time. Default 1s.
                                nullable: true
                                pattern: ^([0-9]+(d|h|m|s|ms))+$
                                type: string
                              max:
                                description: How many retries.
                                format: int64
                                maximum: 4294967295.0
                                minimum: 0.0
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
                            description: Let a role choose between another try, a person and giving up.
                            nullable: true
                            properties:
                              max:
                                description: How often it may be asked. Default 1.
                                format: int64
                                maximum: 4294967295.0
                                minimum: 0.0
                                nullable: true
                                type: integer
                              role:
                                description: The AgentRole. Its input is `node`, `failure`, `input` and `outputs`.
                                type: string
                            required:
                            - role
                            type: object
                        type: object
                      type: array
                    required:
                      description: It cannot be skipped, has no `when`, and a run cannot replace its worker.
                      type: boolean
                    reuse:
                      description: >-
                        Reuse the result of an earlier run in this namespace with the same role,
                        contract, input and worker.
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
                      description: Runs another Workflow as part of this run, with `with` as its input.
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
                          description: "It may approve: the run goes on."
                          type: boolean
                        ask:
                          description: It may hand the decision to a person.
                          nullable: true
                          properties:
                            approvers:
                              description: "Who may decide. Default: any person who may create Decisions."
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
                          description: It may choose one of these nodes; the others are Skipped.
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
                              maximum: 4294967295.0
                              minimum: 0.0
                              type: integer
                            to:
                              description: The node from which the path runs again.
                              type: string
                          required:
                          - max
                          - to
                          type: object
                        role:
                          description: >-
                            The AgentRole. Its verdicts are replaced by the moves, and it also hands back
                            its `reason`.
                          type: string
                      required:
                      - role
                      type: object
                    task:
                      description: Runs a command under an output contract.
                      nullable: true
                      properties:
                        command:
                          description: The program and its arguments. No shell is implied, and nothing is expanded.
                          items:
                            type: string
                          type: array
                        env:
                          description: Environment variables.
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
                          description: The failure class of exit codes. Any other but 0 is Logic.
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
                          description: >-
                            The container image. The default has a shell and git. With no cluster, the
                            command runs on the machine itself.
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
                      type: object
                    timeout:
                      description: The longest that one attempt, loop, subworkflow or wait may take.
                      nullable: true
                      pattern: ^([0-9]+(d|h|m|s|ms))+$
                      type: string
                    wait:
                      description: Waits for a signal, an event, or a Kubernetes object's state.
                      nullable: true
                      properties:
                        event:
                          description: An event, which becomes the output `event`.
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
                            when:
                              description: >-
                                CEL that also sees `event`. The wait ends with the first event for which it is
                                true.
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
                              description: "Its namespace. Default: the run's."
                              nullable: true
                              type: string
                            outputs:
                              additionalProperties:
                                type: string
                              description: "Name to CEL that also sees `object`: the node's outputs."
                              type: object
                            serviceAccountName:
                              description: >-
                                The service account of the run's namespace whose rights read it. The Workflow's
                                author must be allowed to use it.
                              type: string
                            until:
                              description: CEL that also sees `object`. The wait ends when it is true.
                              type: string
                          required:
                          - apiVersion
                          - kind
                          - serviceAccountName
                          - until
                          type: object
                        signal:
                          description: A Decision with the action Signal. Its value becomes the output `value`.
                          nullable: true
                          properties:
                            schema:
                              description: A JSON Schema for its value.
                              x-kubernetes-preserve-unknown-fields: true
                            senders:
                              description: "Who may send it, service accounts included. Default: anyone who may create Decisions."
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
                      description: CEL. If false, the node is Skipped and what follows still runs.
                      nullable: true
                      type: string
                    with:
                      additionalProperties:
                        type: string
                      description: "Name to CEL: the only data that the node receives, at most 4 MiB."
                      type: object
                  required:
                  - name
                  type: object
                type: array
              notify:
                description: >-
                  Whom to tell of a run's gates, dead letters and end. In a subworkflow, the
                  root's apply instead.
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
              outputs:
                additionalProperties:
                  type: string
                description: "Name to CEL: what a run that succeeds hands back."
                type: object
              placement:
                description: >-
                  Where attempts run, unless their node says. A subworkflow without it takes its
                  caller's.
                nullable: true
                properties:
                  pod:
                    description: Run in a new pod, with these settings.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        description: The most that it may use.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that its node must have. The installation's win.
                        type: object
                      requests:
                        additionalProperties:
                          description: |-
                            Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                            The serialization format is:

                            ``` <quantity>        ::= <signedNumber><suffix>

                            	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                            <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                            	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                            <decimalSI>       ::= m | "" | k | M | G | T | P | E

                            	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                            <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                            No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                            When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                            Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                            - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                            The sign will be omitted unless the number is negative.

                            Examples:

                            - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                            Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                            Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                            This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                          x-kubernetes-int-or-string: true
                        description: What the worker needs, such as `cpu` and `memory`.
                        type: object
                      tolerations:
                        description: Taints that its node may have.
                        items:
                          description: >-
                            The pod this Toleration is attached to tolerates any taint that matches the
                            triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: >-
                                Effect indicates the taint effect to match. Empty means match all taint
                                effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: >-
                                Key is the taint key that the toleration applies to. Empty means match all
                                taint keys. If the key is empty, operator must be Exists; this combination means to
                                match all values and all keys.
                              type: string
                            operator:
                              description: >-
                                Operator represents a key's relationship to the value. Valid operators are
                                Exists and Equal. Defaults to Equal. Exists is equivalent to wildcard for value, so
                                that a pod can tolerate all taints of a particular category.
                              type: string
                            tolerationSeconds:
                              description: >-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By
                                default, it is not set, which means tolerate the taint forever (do not evict). Zero
                                and negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: >-
                                Value is the taint value the toleration matches to. If the operator is Exists,
                                the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                  runner:
                    description: Run on a paired machine or in a warm pool.
                    nullable: true
                    properties:
                      folders:
                        description: >-
                          Folders that the machine's owner must have mapped. The worker may read each, at
                          `$REMIT_FOLDER_NAME`.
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
                    description: "How long an attempt may wait to start. Default: 1h for a Runner, 10m for a pod. It is not part of `timeout`."
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                type: object
              questions:
                description: >-
                  Lets agents ask questions, and says who answers. A subworkflow without it takes
                  its caller's.
                nullable: true
                properties:
                  approvers:
                    description: "Who may. Default: any person who may create Decisions."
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
                    description: >-
                      An AgentRole that is asked first, and answers or passes the question on. Its
                      input is `node`, `question` and `input`.
                    nullable: true
                    type: string
                  timeout:
                    description: How long the agent waits before it is told that nobody answered. Default 1h.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                type: object
              routing:
                description: >-
                  The workers for roles that have none, and how to choose among them. A
                  subworkflow has its own.
                nullable: true
                properties:
                  fallback:
                    description: "The candidate that runs until it and another have 20 comparable results each. Default: the first."
                    nullable: true
                    type: string
                  maxAge:
                    description: How long the snapshot, and each of the namespace's results, counts. Default 90d.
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
                    description: The workers. Each must be able to run each role that has none.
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
                      required:
                      - name
                      - worker
                      type: object
                    type: array
                  snapshot:
                    description: Measurements to go by until the namespace has its own.
                    nullable: true
                    properties:
                      scores:
                        description: One for each role and worker that was measured.
                        items:
                          description: >-
                            How one worker did in one role. Give `candidate`, or `worker` with its `model`
                            and `effort`.
                          properties:
                            accepted:
                              description: How many of them were accepted.
                              format: int64
                              maximum: 4294967295.0
                              minimum: 0.0
                              type: integer
                            candidate:
                              description: The name of the worker in the pool.
                              nullable: true
                              type: string
                            costUsd:
                              description: The mean cost of a result, accepted or not.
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
                              maximum: 4294967295.0
                              minimum: 0.0
                              type: integer
                            role:
                              description: "The AgentRole. Default: any role that has no score of its own."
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
                        description: "The version of this format: 1."
                        format: int64
                        maximum: 4294967295.0
                        minimum: 0.0
                        type: integer
                    required:
                    - takenAt
                    - version
                    type: object
                  trialPercent:
                    description: >-
                      The share of first attempts that goes to the least tried candidate, so that it
                      gathers results. Default 0.
                    format: int64
                    maximum: 50.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              topUp:
                description: >-
                  Ask people for more when the envelope runs out, where the run would otherwise
                  fail.
                nullable: true
                properties:
                  approvers:
                    description: "Who may. Default: any person who may create Decisions."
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
              verdict:
                description: CEL for the verdict of a run that succeeds.
                nullable: true
                type: string
              workspace:
                description: Where workers work, and what is kept of it.
                nullable: true
                properties:
                  credentialsRef:
                    description: >-
                      A Secret with `password` and, optionally, `username`. Workers never see it. It
                      needs a fixed `repository`.
                    nullable: true
                    properties:
                      name:
                        description: Its name.
                        type: string
                    required:
                    - name
                    type: object
                  forge:
                    description: "The service that hosts the repository, for effects. Default: by its host, for github.com and gitlab.com."
                    nullable: true
                    properties:
                      endpoint:
                        description: "The API's base URL. Default: the usual one for the repository's host."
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
                    description: The repository's `https`, `http` or `git` URL or, with no cluster, a path.
                    nullable: true
                    type: string
                  repositoryFrom:
                    description: CEL over `input` for `repository`.
                    nullable: true
                    type: string
                  trustedConfig:
                    description: >-
                      The digests of the repository's hooks, MCP servers and plugins that agents may
                      load, from a node's `agentConfig`. Any other is quarantined.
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
                description: >-
                  Ready; Reconciling while a role or subworkflow is missing; Stalled while it is
                  invalid.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              revisions:
                description: The digests of its ten latest plans, newest first. A run may name one.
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
        title: Workflow
        type: object
    served: true
    storage: true
    subresources:
      status: {}
