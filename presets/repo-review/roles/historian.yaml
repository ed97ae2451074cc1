apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-historian
spec:
  summary: Reads the recent history for where work and fixes gather, and for who knows the code.
  mission: Show where the work and the fixes gather, and whether the project rests on one person.
  responsibilities:
    - Count the commits and authors among the latest 500 commits.
    - Find the files that are changed and fixed most.
  outputs:
    - name: notes
      kind: text
      description: One note on each line, as the README describes.
      maxBytes: 65536
      schema: {pattern: '^((fact|high|medium|low|at)\t[ -~]+\t[ -~]*\n)*$'}
  evidence:
    - Give the number of commits for each file that is named.
  successCriteria:
    - name: actionable
      statement: Each finding says what to do.
      check: >-
        !outputs.notes.matches("(?m)^(high|medium|low)\\t[^\\t]*\\t$")
  guardrails:
    - Name no author.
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
        if ! git rev-parse --quiet --verify HEAD > /dev/null; then
          printf 'fact\tHistory\tno commits yet\n'
          exit
        fi
        git ls-files > .git/paths
        # A commit with no parent here would seem to change every file.
        git -c log.showRoot=false log -n 500 --no-merges --no-renames --name-only \
          --format='%x09%cs%x09%aE%x09%s' > .git/commits
        awk -F '\t' -v shallow="$(git rev-parse --is-shallow-repository)" '
          function plural(count, unit) { return count " " unit (count == 1 ? "" : "s") }
          # Prints a note and the files that have the highest counts, if any reaches `least`.
          function top(note, counts, least, unit,   shown, path, most) {
            for (shown = 0; shown < 3; shown++) {
              most = ""
              for (path in counts)
                if (most == "" || counts[path] > counts[most] || (counts[path] == counts[most] && path < most))
                  most = path
              if (most == "" || counts[most] < least) return
              if (!shown) print note
              print "at\t" most "\t" counts[most] " " unit
              delete counts[most]
            }
          }
          FILENAME == ".git/paths" { present[$0]; next }
          /^\t/ {
            commits++
            if (last == "" || $2 > last) last = $2
            if (first == "" || $2 < first) first = $2
            is_fix = tolower($4) ~ /(^|[^a-z])(fix(es|ed)?|bug(fix)?|hotfix|regression|revert)([^a-z]|$)/
            if ($3 !~ /\[bot\]/) { by_people++; authors += !by[$3]++; if (by[$3] > busiest) busiest = by[$3] }
            next
          }
          # Lock files, manifests and changelogs change with everything.
          $0 in present &&
            tolower($0) !~ /[.-]lock|\.sum$|(^|\/)(change|history|news|cargo\.toml|package\.json|go\.mod)/ {
            changes[$0]++
            if (is_fix) fixes[$0]++
          }
          END {
            if (!commits) exit
            printf "fact\tHistory\t%s%s by %s, %s\n",
              (shallow == "true" ? "the latest " : ""), plural(commits, "commit"),
              plural(authors + 0, "author"), (first == last ? "on " last : "from " first " to " last)
            top("fact\tChanged most\t", changes, 2, "commits")
            top("low\tFixes keep landing in the same files\tLook there first for missing tests.", fixes, 5, "fixes")
            if (by_people >= 20 && busiest >= 0.9 * by_people)
              printf "low\tOne author made %d%% of the commits\tMake sure that a second person can release it.\n",
                100 * busiest / by_people
          }' .git/paths .git/commits
