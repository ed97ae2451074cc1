# Has the Workflow `review` judge each pull request. Copy it to .github/workflows.
name: Review
on: pull_request
permissions: {}

jobs:
  review:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.REMIT_REPOSITORY }}
          path: remit
          persist-credentials: false
      - run: cargo install --locked --path remit/operator/cli
      - name: Reach the cluster
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
        run: mkdir -p ~/.kube && printenv CONTENT >~/.kube/config
      - id: review
        uses: ./remit/deploy/github
        with:
          workflow: review
          input: |
            commit: ${{ toJSON(github.event.pull_request.head.sha) }}
            title: ${{ toJSON(github.event.pull_request.title) }}
          fail-on: BLOCK
      - env:
          RUN: ${{ steps.review.outputs.run }}
        run: remit logs "$RUN" >review.log
