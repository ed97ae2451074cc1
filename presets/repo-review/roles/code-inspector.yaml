apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-code-inspector
spec:
  summary: Looks at how the code is tested, and at where it is hard to change.
  mission: Show where a change is most likely to break something unnoticed.
  responsibilities:
    - Count the source files that have tests, and search for focused and disabled tests.
    - Find very long files, and comments that mark unfinished work.
  outputs:
    - name: notes
      kind: text
      description: One note on each line, as the README describes.
      maxBytes: 65536
      schema: {pattern: '^((fact|high|medium|low|at)\t[ -~]+\t[ -~]*\n)*$'}
  evidence:
    - Give the five files with the highest counts for each finding.
  successCriteria:
    - name: actionable
      statement: Each finding says what to do.
      check: >-
        !outputs.notes.matches("(?m)^(high|medium|low)\\t[^\\t]*\\t$")
  guardrails:
    - Pass over vendored and generated code.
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
        # finding SEVERITY TITLE ADVICE UNIT: the lines of .git/found, each PATH:COUNT, are its places.
        finding() {
          [ ! -s .git/found ] || printf '%s\t%s\t%s\n' "$1" "$2" "$3"
          awk '{ count = $0; sub(/.*:/, "", count); sub(/:[0-9]+$/, ""); print count "\t" $0 }' .git/found |
            sort -k 1,1nr -k 2 |
            awk -F '\t' -v unit="$4" 'NR <= 5 { print "at\t" $2 "\t" $1 " " unit ($1 == 1 ? "" : "s") }
              END { if (NR > 5) print "at\t-\tand " NR - 5 " more" }'
        }
        set -f
        code=':!*vendor/* :!*third_party/* :!*node_modules/* :!*.min.js :!*generated* :!*.pb.go :!*_pb2.py'
        for ending in rs go py js jsx mjs ts tsx java kt scala c h cc cpp hpp cs rb php \
          swift dart ex exs erl hs ml clj lua pl R zig sh bats; do
          code="$code *.$ending"
        done
        count() { git grep -I -c -E "$@" -- $code > .git/found || [ $? = 1 ]; }

        count -e ''
        mv .git/found .git/sources
        [ -s .git/sources ] || exit 0

        count -e '^[[:space:]]*(#\[([a-z_]+::)?test|@Test|\[(Fact|Test)\]|func Test|(async )?def test_)' \
          -e '^[[:space:]]*(TEST(_F)?\(|(it|test)[ (]["'\''])'
        awk -v others="$(git ls-files ':(glob)**/test*/**' ':(glob)**/spec/**' 't/*' | wc -l)" '
          { sub(/"?:[0-9]+$/, "") }
          FILENAME == ".git/found" { has_tests[$0]; next }
          { files++; tested += ($0 in has_tests || $0 ~ /(^|[\/"_.-])(tests?|specs?|t)([\/_.-])|[a-z]Tests?\./) }
          END {
            if (tested) printf "fact\tTests\tin %d of %d source file%s\n", tested, files, (files == 1 ? "" : "s")
            else if (others == 0) print "medium\tNo tests were found\tStart with the code that changes most."
          }' .git/found .git/sources

        count -e '^[[:space:]]*(describe|it|test)\.only\('
        finding medium 'Focused tests switch the others off' 'Remove each ".only".' test

        count -e '^[[:space:]]*(#\[ignore\]|@(Ignore|Disabled)|@(pytest\.mark|unittest)\.skip(\(|$))' \
          -e '^[[:space:]]*((describe|it|test)\.skip\(|x(it|describe)[ (])'
        finding low 'Tests are switched off' 'Mend them, or delete them.' test

        awk -F : '$NF >= 1000' .git/sources > .git/found
        finding low 'Source files have 1,000 lines or more' 'Split them by job, when you next change them.' line

        count -e '(//|#|/\*|--|^[[:space:]]*\*)[[:space:]]*(TODO|FIXME|XXX|HACK)([^A-Za-z]|$)'
        finding low 'Comments mark unfinished work' 'Do the work, or move it to the issue tracker.' comment
