apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-housekeeper
spec:
  summary: Checks what a newcomer needs, and looks for broken links and for files that do not belong.
  mission: Keep the repository fit for a newcomer to clone and use.
  responsibilities:
    - Check for a README, a licence and CI.
    - Search for conflict markers, broken links, and large, stray or clashing files.
  outputs:
    - name: notes
      kind: text
      description: One note on each line, as the README describes.
      maxBytes: 65536
      schema: {pattern: '^((fact|high|medium|low|at)\t[ -~]+\t[ -~]*\n)*$'}
  evidence:
    - Give the first five places of each finding that has any.
  successCriteria:
    - name: actionable
      statement: Each finding says what to do.
      check: >-
        !outputs.notes.matches("(?m)^(high|medium|low)\\t[^\\t]*\\t$")
  guardrails:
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
        # finding SEVERITY TITLE ADVICE: the lines of .git/found, each PATH or PATH<tab>DETAIL, are its places.
        finding() {
          [ ! -s .git/found ] || printf '%s\t%s\t%s\n' "$@"
          awk -F '\t' 'NR <= 5 { print "at\t" $1 "\t" $2 }
            END { if (NR > 5) print "at\t-\tand " NR - 5 " more" }' .git/found
        }
        # expect PATTERN SEVERITY TITLE ADVICE: a finding unless some path, in lower case, matches.
        expect() {
          awk -v wanted="$1" 'tolower($0) ~ wanted { exit 1 }' .git/paths || return 0
          shift && printf '%s\t%s\t%s\n' "$@"
        }
        git ls-files > .git/paths

        expect '^([.]github/|docs/)?readme' medium 'There is no README' 'Say what this is, and how to run it.'
        expect '^([.]github/|docs/)?((un|mit-)?licen[cs]e|copying)' medium 'There is no licence' \
          'Without one, nobody else may use the code.'
        services='github/workflows|gitea|forgejo|gitlab-ci|circleci|buildkite|tekton|travis|drone|cirrus|woodpecker'
        expect "^[.]($services)|^[.]?ci/|jenkinsfile|-pipelines[.]ya?ml" \
          low 'No CI configuration was found' 'Run the tests on every change.'

        git grep -I -l --all-match -E -e '^<{7} ' -e '^>{7} ' -- ':!*.md' ':!*.rst' ':!*.adoc' ':!*.txt' ':!*test*' \
          > .git/found || [ $? = 1 ]
        finding high 'Merge conflicts are committed' 'Resolve them, and remove the markers.'

        awk '{ name = tolower($0) } name in seen { print } { seen[name] }' .git/paths > .git/found
        finding medium 'Names differ from others only in case' 'On macOS and Windows, one file overwrites the other.'

        awk '/(^|[\/"])(node_modules|__pycache__|\.venv)\// {
            sub(/^"/, ""); match($0, /(node_modules|__pycache__|\.venv)\//)
            folder = substr($0, 1, RSTART + RLENGTH - 1); if (!seen[folder]++) print folder; next
          }
          /(\.DS_Store|Thumbs\.db|\.(pyc|swp|orig|rej))"?$/' .git/paths > .git/found
        finding low 'Generated or stray files are committed' 'Remove them, and list them in .gitignore.'

        : > .git/found
        [ ! -s .git/paths ] || git ls-tree -r -l HEAD | sort -k 4,4nr |
          awk '$4 + 0 >= 5 * 1048576 { printf "%s\t%.0f MiB\n", substr($0, index($0, "\t") + 1), $4 / 1048576 }' \
            > .git/found
        finding low 'Large files slow every clone' 'Keep them in Git LFS, or in a release.'

        # Only links with a file ending: a docs site has its own rules for the others.
        git grep -I -n -E '\]\([^)]+\)|^[[:space:]]*(```|~~~)' -- '*.md' ':!*vendor/*' ':!*node_modules/*' \
          > .git/links || [ $? = 1 ]
        git ls-files --stage |
          awk '$1 == 120000 || $1 == 160000 { print substr($0, index($0, "\t") + 1) }' > .git/opaque
        awk '
          # A path that leaves the repository, or enters a submodule or a symbolic link, cannot be checked.
          function is_missing(path,   parts, count, i, resolved) {
            count = split(path, parts, "/")
            for (i = 1; i <= count; i++) {
              if (parts[i] == "..") { if (resolved == "") return 0; sub(/\/[^\/]*$/, "", resolved) }
              else if (parts[i] != "." && parts[i] != "") resolved = resolved "/" parts[i]
              if (resolved in opaque) return 0
            }
            return !(resolved in known)
          }
          FILENAME == ".git/opaque" { opaque["/" $0]; next }
          FILENAME == ".git/paths" {
            for (path = "/" $0; path != "" && !(path in known); sub(/\/[^\/]*$/, "", path)) known[path]
            next
          }
          !/^"/ && match($0, /:[0-9]+:/) {
            file = substr($0, 1, RSTART - 1); place = substr($0, 1, RSTART + RLENGTH - 2)
            text = substr($0, RSTART + RLENGTH)
            if (text ~ /^[ \t]*(```|~~~)/) fenced[file] = !fenced[file]
            if (fenced[file]) next
            folder = file; sub(/[^\/]*$/, "", folder); gsub(/`[^`]*`/, "", text)
            count = split(text, links, /\]\(/)
            for (i = 2; i <= count; i++) {
              target = links[i]; sub(/([)#?]| ").*/, "", target)
              if (target ~ /^[A-Za-z0-9_.][A-Za-z0-9_.\/-]*\.[A-Za-z]+$/ && target !~ /\.html?$/ &&
                  is_missing(folder target))
                print place "\tto " target
            }
          }' .git/opaque .git/paths .git/links > .git/found
        finding low 'Links in the docs lead nowhere' 'Point them at files that exist.'
