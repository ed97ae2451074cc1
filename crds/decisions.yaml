# Generated from operator/api by tests/generate.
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
        description: >-
          An immutable input to a waiting node, made under the identity that the API
          server saw.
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
                description: Why; at most 4 KiB. With Revise, the nodes that run again see it.
                nullable: true
                type: string
              evidence:
                description: >-
                  The node's `evidenceDigest`, which names what was seen. Approve, Choose and
                  Answer need it.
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
                description: Who made it. Admission writes and signs this, over whatever was sent.
                nullable: true
                properties:
                  author:
                    description: Who the API server said it was.
                    properties:
                      authenticated:
                        description: Whether an API server vouched for this. With no cluster, none did.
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
                    description: >-
                      The installation's signature over the Decision and this stamp. A dry run has
                      none.
                    nullable: true
                    type: string
                required:
                - author
                - evidence
                - runUid
                type: object
              value:
                description: >-
                  With Choose, the node's name; with Signal, the payload; with TopUp, the amounts
                  to add to the envelope; with Answer, the text or, for an escalation, each output
                  by name and `verdict`.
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
                description: Ready with the reason Applied, or Stalled as NotWaiting, Forbidden or Invalid.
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
            type: object
        required:
        - spec
        title: Decision
        type: object
    served: true
    storage: true
    subresources:
      status: {}
