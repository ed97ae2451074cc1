# Generated from operator/api by tests/generate.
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
        description: >-
          A paired machine, or a pool of warm pods, that takes attempts of this
          namespace's runs.
        properties:
          spec:
            description: >-
              A paired machine or, with `pool`, warm pods. Nodes choose it by its name or
              labels, in `placement.runner`.
            properties:
              capacity:
                description: "For a machine: the most attempts at once, from 1 to 1000, if that is less than its owner allows."
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                nullable: true
                type: integer
              drain:
                description: It finishes what it holds, and takes nothing new.
                type: boolean
              pairing:
                description: "For a machine: the code with which one may pair. `remit runner pair` writes it."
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
                    description: How long a pod beyond `minIdle` stays idle before it is removed. Default 1m.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  maxPods:
                    description: "The most pods, idle or not: from 1 to 1000."
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  minIdle:
                    description: How many idle pods to keep, as far as `maxPods` allows. Default 0.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  refillDelay:
                    description: >-
                      How long after a pod is taken its replacement starts, unless work is waiting.
                      Default 2s.
                    nullable: true
                    pattern: ^([0-9]+(d|h|m|s|ms))+$
                    type: string
                  reuse:
                    description: >-
                      A pod takes further attempts after its first. They are then not kept apart as
                      well as by pods of their own.
                    type: boolean
                  template:
                    description: What its pods are like.
                    nullable: true
                    properties:
                      image:
                        description: "The image, as workers name it. Default: the installation's for `worker`."
                        nullable: true
                        type: string
                      pod:
                        description: Resources and scheduling.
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
                  maximum: 4294967295.0
                  minimum: 0.0
                  type: integer
                description: The most attempts at once that use each provider's models.
                type: object
              workers:
                description: "The types of worker that it may run. Default: all, and effects too."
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
                description: "The Workflows whose runs it may serve. Default: all."
                items:
                  type: string
                type: array
            type: object
            x-kubernetes-validations:
            - message: "a pool cannot be paired: give pool or pairing, not both"
              rule: "!has(self.pool) || !has(self.pairing)"
            - message: "capacity is for a machine: a pool has pool.maxPods"
              rule: "!has(self.pool) || !has(self.capacity)"
            - message: a machine cannot become a pool, or a pool a machine
              rule: has(self.pool) == has(oldSelf.pool)
            - message: capacity must be from 1 to 1000
              rule: "!has(self.capacity) || self.capacity >= 1 && self.capacity <= 1000"
            - message: pool.maxPods must be from 1 to 1000
              rule: "!has(self.pool) || self.pool.maxPods >= 1 && self.pool.maxPods <= 1000"
            - message: pool.minIdle must not exceed pool.maxPods
              rule: "!has(self.pool) || !has(self.pool.minIdle) || self.pool.minIdle <= self.pool.maxPods"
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
                      maximum: 4294967295.0
                      minimum: 0.0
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
                description: >-
                  Ready while its machine is connected or its pods can start; Reconciling until
                  then; Stalled if it is invalid or its code has expired.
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
              gateway:
                description: Where a machine finds the gateway.
                nullable: true
                properties:
                  fingerprint:
                    description: The digest of the installation's public key, in its written form.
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
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  draining:
                    description: Its owner has asked it to take nothing new.
                    type: boolean
                  grants:
                    description: >-
                      What its owner allows. The machine enforces this itself; here it only saves
                      offers that would be refused.
                    properties:
                      commands:
                        description: >-
                          Programs with their arguments, of commands, agents and MCP servers. A last `*`
                          stands for any further ones.
                        items:
                          items:
                            type: string
                          type: array
                        type: array
                      effects:
                        description: Effects may run.
                        type: boolean
                      env:
                        description: The variables that a workflow may set for those programs.
                        items:
                          type: string
                        type: array
                      folders:
                        description: The names of mapped folders.
                        items:
                          type: string
                        type: array
                      hosts:
                        description: >-
                          Hosts of repositories, models' endpoints, MCP servers, effects and workers'
                          egress. A wildcard covers only a wildcard of a worker's egress.
                        items:
                          type: string
                        type: array
                      keys:
                        description: >-
                          Secrets, as `NAME/KEY`, that may only be a model's key or git's login, and so
                          never reach a worker.
                        items:
                          type: string
                        type: array
                      login:
                        description: Agents may use the owner's own logins.
                        type: boolean
                      programs:
                        description: The `program` nodes that it serves with a command of its own, as `NAME@VERSION`.
                        items:
                          type: string
                        type: array
                      roles:
                        description: AgentRoles, by name. A task, a `prompt` and an effect have none.
                        items:
                          type: string
                        type: array
                      secrets:
                        description: Secrets, as `NAME/KEY`, for any use.
                        items:
                          type: string
                        type: array
                      unconfined:
                        description: "Workers may run with all of the owner's rights: a role's that is `unconfined`, and all where there is no Landlock."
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
                    description: What keeps a machine's workers from speaking for it.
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
                description: The digest of the code that it was paired with, which is so used up.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              pods:
                description: "For a pool: its pods."
                nullable: true
                properties:
                  busy:
                    description: Those that hold an attempt.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  idle:
                    description: Those that wait for work.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  starting:
                    description: Those that are not yet asking for work.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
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
