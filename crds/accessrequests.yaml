# Generated from operator/api by tests/generate.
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
        description: >-
          How the remit CLI asks to read a run's logs and artifacts, to send an event, or
          to list or forget episodes. It is created as a dry run, never stored.
        properties:
          spec:
            description: >-
              A request to read one run's logs and artifacts, to send one event, or to list
              or forget episodes.
            properties:
              emit:
                description: >-
                  In place of reading, to send the event that has this digest. It takes the verb
                  `create` on `workflows/events`.
                nullable: true
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              grant:
                description: >-
                  Admission's answer, if the caller has the right. To read, that is `get` on
                  `workflowruns/log`.
                nullable: true
                properties:
                  path:
                    description: >-
                      The path on the API server under which the run's data lies, or to which the
                      event or the request goes.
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
                    description: >-
                      Forget them, which takes the verb `delete` on `agentroles/memory`. To list them
                      takes `get`.
                    type: boolean
                  role:
                    description: Only those of this AgentRole.
                    nullable: true
                    type: string
                  run:
                    description: Only those of this run, as `NAME` or as `NAME@UID` with the start of its UID.
                    nullable: true
                    type: string
                type: object
              run:
                description: "The name of a WorkflowRun in this namespace, or of one that has been deleted. Default: to list those."
                type: string
            type: object
        required:
        - spec
        title: AccessRequest
        type: object
    served: true
    storage: true
