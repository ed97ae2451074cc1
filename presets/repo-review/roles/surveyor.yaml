apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-surveyor
spec:
  summary: Measures a repository, and finds out what it is written in.
  mission: Tell the reader what kind of project this is, before any finding.
  responsibilities:
    - Count the files and lines, and name the main languages.
    - Hand on the start of the README.
  outputs:
    - name: notes
      kind: text
      description: One note on each line, as the README describes.
      maxBytes: 65536
      schema: {pattern: '^((fact|high|medium|low|at)\t[ -~]+\t[ -~]*\n)*$'}
    - name: readme
      kind: file
      description: The start of the README.
  evidence:
    - Every figure is counted by git.
  successCriteria:
    - name: measured
      statement: There is a fact, even about an empty repository.
      check: outputs.notes.startsWith("fact")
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
        readme=$(git ls-files | awk '!found && tolower($0) ~ /^readme[.a-z]*$/ { print; found = 1 }')
        { [ -z "$readme" ] || git show ":$readme"; } | awk '(size += length + 1) <= 2000' > "$REMIT_OUTPUT/readme"

        git grep -I -c '' > .git/lines || [ $? = 1 ]
        git grep -I -l -E '^#!/(usr/)?bin/(env )?(ba|z)?sh' > .git/scripts || [ $? = 1 ]
        awk -v files="$(git ls-files | wc -l)" '
          function plural(count, unit) { return sprintf("%d %s%s", count, unit, (count == 1 ? "" : "s")) }
          BEGIN {
            count = split("rs=Rust go=Go py=Python js=JavaScript jsx=JavaScript mjs=JavaScript ts=TypeScript " \
              "tsx=TypeScript java=Java kt=Kotlin scala=Scala c=C h=C cc=C++ cpp=C++ hpp=C++ cs=C# rb=Ruby php=PHP " \
              "swift=Swift dart=Dart ex=Elixir exs=Elixir erl=Erlang hs=Haskell ml=OCaml clj=Clojure lua=Lua pl=Perl " \
              "r=R zig=Zig sh=Shell bash=Shell bats=Shell sql=SQL tf=Terraform vue=Vue html=HTML css=CSS scss=CSS " \
              "md=Markdown rst=reStructuredText yaml=YAML yml=YAML", pairs, " ")
            for (i = 1; i <= count; i++) { split(pairs[i], pair, "="); language[pair[1]] = pair[2] }
          }
          FILENAME == ".git/scripts" { is_script[$0]; next }
          {
            lines = $0; sub(/.*:/, "", lines); total += lines
            path = $0; sub(/:[0-9]+$/, "", path)
            ending = match(path, /\.[A-Za-z]+"?$/) ? tolower(substr(path, RSTART + 1)) : (path in is_script) ? "sh" : ""
            sub(/"/, "", ending)
            if (ending in language) { written[language[ending]] += lines; known += lines }
          }
          END {
            print "fact\tSize\t" plural(files, "file") ", " plural(total, "line") " of text"
            for (i = 1; i <= 5; i++) {
              most = ""
              for (name in written) if (most == "" || written[name] > written[most]) most = name
              if (most == "" || written[most] < known / 100) break
              list = list (i > 1 ? ", " : "") sprintf("%s %.0f%%", most, 100 * written[most] / known)
              delete written[most]
            }
            if (list != "") print "fact\tLanguages\t" list
          }' .git/scripts .git/lines
