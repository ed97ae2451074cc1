apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-security-auditor
spec:
  summary: Looks for committed credentials, and for builds that run code which can change unseen.
  mission: Find what would let a stranger in, or change the build unseen.
  responsibilities:
    - Search for keys, tokens and environment files with secrets, and tell samples from the rest.
    - Search for unpinned actions, and for downloads that are piped into a shell.
  outputs:
    - name: notes
      kind: text
      description: One note on each line, as the README describes.
      maxBytes: 65536
      schema: {pattern: '^((fact|high|medium|low|at)\t[ -~]+\t[ -~]*\n)*$'}
  evidence:
    - Give the path and line of the first five matches of each finding.
  successCriteria:
    - name: actionable
      statement: Each finding says what to do.
      check: >-
        !outputs.notes.matches("(?m)^(high|medium|low)\\t[^\\t]*\\t$")
  guardrails:
    - Say where a credential is, never what it is.
    - Read only committed files, and run none of them.
  permissions: {git: {scope: Read}, merge: false}
  budget: {maxCostUsd: "0", maxTokens: 0}
  worker:
    type: command
    env:
      - {name: LC_ALL, value: C}
      - {name: GIT_CONFIG_GLOBAL, value: /dev/null}
      - {name: GIT_CONFIG_NOSYSTEM, value: "1"}
    command:
      - sh
      - -euc
      - |
        exec > "$REMIT_OUTPUT/notes"
        # finding SEVERITY TITLE ADVICE: the lines of .git/found are its places.
        finding() {
          [ ! -s .git/found ] || printf '%s\t%s\t%s\n' "$@"
          awk 'NR <= 5 { print "at\t" $0 "\t" } END { if (NR > 5) print "at\t-\tand " NR - 5 " more" }' .git/found
        }
        # Keeps PATH:LINE of each match, and none of its text.
        search() {
          git grep -I -n -E "$@" > .git/matches || [ $? = 1 ]
          awk 'match($0, /:[0-9]+:/) { print substr($0, 1, RSTART + RLENGTH - 2) }' .git/matches > .git/found
        }

        search -e '-----BEGIN ([A-Z]+ )?PRIVATE KEY( BLOCK)?-----(\\n[A-Za-z0-9+/]{32}|[[:space:]]*$)' \
          --or '(' -e 'A[KS]IA[A-Z2-7]{16}' --and --not -e EXAMPLE ')' \
          -e 'gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{60}|glpat-[A-Za-z0-9_-]{20}' \
          -e 'xox[abps]-[0-9]{8,}-[A-Za-z0-9-]{16}|sk_live_[A-Za-z0-9]{24}|npm_[A-Za-z0-9]{36}' \
          -e 'sk-(ant|proj)-[A-Za-z0-9_-]{40}|AIza[A-Za-z0-9_-]{35}'
        mv .git/found .git/keys
        samples='(^|[^a-z])(tests?|testdata|testing|specs?|fixtures?|examples?|samples?|docs?)[^a-z]|[.]md"?:'
        awk -v samples="$samples" 'tolower($0) !~ samples' .git/keys > .git/found
        finding high 'Keys or tokens are committed' 'Revoke each real one: deleting it leaves it in the history.'
        awk -v samples="$samples" 'tolower($0) ~ samples' .git/keys > .git/found
        finding low 'Tests or docs hold keys or tokens' 'Make sure that they open nothing.'

        search -i -e '^(export )?[a-z0-9_]*(password|secret|token|api_key)[a-z0-9_]*=[^$[:space:]]{8}' \
          -- ':(glob)**/.env' ':(glob)**/.env.local' ':(glob)**/.env.production'
        finding medium 'An environment file sets secrets' 'Commit an example without values, and ignore the real file.'

        search -e '^[[:space:]-]*uses:[[:space:]]*[^[:space:]]+@' \
          --and --not -e '@[0-9a-f]{40}|@sha256:|uses:[^a-z]*(actions|github)/' -- '.github/*.yml' '.github/*.yaml'
        finding low 'Third-party actions are not pinned' 'A tag can be moved to other code. Name a commit.'

        search -e '^[^#]*(curl|wget) [^|]*\|[[:space:]]*(sudo )?(ba|z)?sh([[:space:]]|$)' \
          -- '*Dockerfile*' '*Makefile' '*.sh' '*.yml' '*.yaml'
        finding low 'Downloads are piped into a shell' 'Check a digest before you run what was fetched.'
