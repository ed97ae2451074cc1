apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: announce
spec:
  inputSchema:
    type: object
    additionalProperties: false
    required: [notes]
    properties:
      notes:
        description: What there is to announce, such as release notes. Give only what may be public.
        type: string
        pattern: \S
        maxLength: 50000
      link:
        description: Where readers learn more. Each post has it.
        type: string
        pattern: ^(https://\S+)?$
        maxLength: 200
        default: ""
      channels:
        description: One post is drafted for each.
        type: array
        minItems: 1
        maxItems: 6
        uniqueItems: true
        items:
          type: object
          additionalProperties: false
          required: [name, audience, maxLength]
          properties:
            name: {type: string, minLength: 1, maxLength: 60}
            audience: {type: string, minLength: 1, maxLength: 500}
            maxLength: {description: In characters., type: integer, minimum: 100, maximum: 10000}
        default:
          - {name: social, audience: People who scroll past and have never heard of the product., maxLength: 280}
          - {name: forum, audience: Users who want to know whether to upgrade and what will break., maxLength: 2000}
  triggers:
    - name: release
      event: {types: [release.published]}
      with: {notes: event.data.body, link: event.data.url}
      suspend: true
  envelope:
    maxCostUsd: "5"
    maxNodeExecutions: 60
    maxElapsed: 7d
  nodes:
    - name: channels
      loop: {over: input.channels, parallel: 6}
    - name: draft
      inside: channels
      agent: {role: announce-writer}
      with: {notes: input.notes, link: input.link, channel: iteration.item, feedback: revision.comment}
    - name: drafted
      inside: channels
      branch:
        cases: [{when: nodes.draft.verdict == "DRAFTED", to: [approve]}]
    - name: approve
      inside: channels
      with: {channel: iteration.item.name, text: nodes.draft.outputs.text, basis: nodes.draft.outputs.basis}
      approval:
        timeout: 2d
        revise: {to: draft, max: 3}
    - name: post
      inside: channels
      with: {channel: iteration.item.name, text: nodes.draft.outputs.text}
      effect:
        requires: [approve]
        allowedHosts: [social.example.com]
        http:
          url: https://social.example.com/posts
          credentials: [{header: Authorization, prefix: "Bearer ", secretKeyRef: {name: social, key: token}}]
  outputs:
    posts: >-
      lists.range(size(input.channels)).filter(at, nodes.channels.results[at].post.phase == "Succeeded")
      .map(at, {"channel": input.channels[at].name, "text": nodes.channels.results[at].draft.outputs.text})
  verdict: >-
    nodes.channels.results.exists(it, it.post.phase == "Succeeded") ? "POSTED"
    : nodes.channels.results.all(it, it.draft.phase == "Skipped") ? "DISABLED" : "NOT_POSTED"
