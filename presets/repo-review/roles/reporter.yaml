apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-reporter
spec:
  summary: Writes the review, with the worst findings first.
  mission: Give the maintainers one page that says what to do first.
  responsibilities:
    - Group the findings by severity, each with its places.
    - Add the model's advice, or say why there is none.
  inputs:
    - name: repository
      description: Its URL or path, for the title.
    - name: notes
      description: What the other roles found.
    - name: advice
      description: A model's summary, then one step on each line. It may be empty.
    - name: adviceFailure
      description: Why a model that was asked gave no advice. It may be empty.
  outputs:
    - name: report
      kind: markdown
      description: The review.
      schema: {pattern: '^# Review of '}
  verdicts:
    - name: HEALTHY
      description: There are low findings at most.
    - name: NEEDS_WORK
      description: The worst finding is medium.
    - name: AT_RISK
      description: There is a high finding.
  successCriteria:
    - name: complete
      statement: The report has every fact and finding.
      check: >-
        input.notes.split("\n").filter(note, note != "" && !note.startsWith("at\t"))
        .all(note, outputs.report.contains(note.split("\t")[1]))
    - name: honest
      statement: The verdict is that of the worst finding.
      check: >-
        verdict == (input.notes.matches("(?m)^high") ? "AT_RISK"
        : input.notes.matches("(?m)^medium") ? "NEEDS_WORK" : "HEALTHY")
  evidence:
    - Name the commit, and say what was checked.
  guardrails:
    - Text from a model or a server must make no link, image or HTML.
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
        export COMMIT="$(git rev-parse --quiet --verify --short HEAD)"
        awk '
          # The input is a JSON object of strings, on one line.
          function read_input(   parts, count, i) {
            gsub(/\\\\/, "\001"); gsub(/\\"/, "\002"); gsub(/\\n/, "\n"); gsub(/\\t/, "\t"); gsub(/\\(u....|.)/, " ")
            count = split($0, parts, /["]/)
            for (i = 2; i < count; i += 4) input[parts[i]] = swap(swap(parts[i + 2], "\001", "\\"), "\002", "\"")
          }
          function swap(text, from, to,   at, done) {
            while (at = index(text, from)) { done = done substr(text, 1, at - 1) to; text = substr(text, at + 1) }
            return done text
          }
          function is_utf8(text) {
            gsub(/[\302-\337][\200-\277]|\340[\240-\277][\200-\277]|\355[\200-\237][\200-\277]/, " ", text)
            gsub(/([\341-\354\356\357]|\360[\220-\277]|[\361-\363][\200-\277])[\200-\277][\200-\277]/, " ", text)
            return text !~ /[^ -~]/
          }
          # git quotes an unusual path, with its bytes in octal. That is undone if it gives text.
          function unquoted(path,   rest, done, byte) {
            if (path !~ /^"/ || path ~ /\\[^23]/) return path
            rest = path; gsub(/"/, "", rest)
            while (match(rest, /\\[23][0-7][0-7]/)) {
              byte = substr(rest, RSTART + 1, 1) * 64 + substr(rest, RSTART + 2, 1) * 8 + substr(rest, RSTART + 3, 1)
              done = done substr(rest, 1, RSTART - 1) sprintf("%c", byte); rest = substr(rest, RSTART + 4)
            }
            return is_utf8(done rest) ? done rest : path
          }
          function code(text,   fence) {
            for (fence = "`"; index(text, fence); ) fence = fence "`"
            return fence == "`" ? fence text fence : fence " " text " " fence
          }
          # Text from a model or a server can make no link, image, heading or HTML.
          function prose(text) { gsub(/[\\<[`]/, "\\\\&", text); sub(/^[ \t#>*+=~_-]+/, "", text); return text }

          {
            read_input()
            count = split(input["notes"], notes, "\n")
            for (i = 1; i < count; i++) {
              split(notes[i], field, "\t")
              if (field[1] == "at") {
                place = code(unquoted(field[2])) (field[3] == "" ? "" : " (" field[3] ")")
                if (field[2] == "-" && field[3] ~ /^and /) place = field[3]
                section[kind] = section[kind] "  - " place "\n"
                continue
              }
              kind = field[1]; found[kind]++
              title = "**" field[2] (kind == "fact" ? ":" : ".") "**"
              section[kind] = section[kind] "- " title (field[3] == "" ? "" : " " field[3]) "\n"
            }

            name = swap(input["repository"], "\n", " "); sub(/(\.git)?\/*$/, "", name); sub(/.*\//, "", name)
            name = (name ~ /^\.*$/ ? "commit " : prose(name) " at ") ENVIRON["COMMIT"]
            print "# Review of " (ENVIRON["COMMIT"] == "" ? "an empty repository" : name) "\n"
            verdict = found["high"] ? "AT_RISK" : found["medium"] ? "NEEDS_WORK" : "HEALTHY"
            print verdict > (ENVIRON["REMIT_OUTPUT"] "/verdict")
            split("high medium low", severities, " "); split("Fix now,Fix soon,Worth a look", headings, ",")
            split("to fix now,to fix soon,worth a look", phrases, ",")
            for (i = 1; i <= 3; i++)
              if (count = found[severities[i]])
                tally = tally (tally == "" ? count " finding" (count == 1 ? "" : "s") : ", " count) " " phrases[i]
            printf "**%s:** %s.\n\n%s", (found["high"] ? "At risk" : found["medium"] ? "Needs work" : "Healthy"),
              (tally == "" ? "no findings" : tally), section["fact"]
            for (i = 1; i <= 3; i++) if (found[severities[i]])
              printf "\n## %s\n\n%s", headings[i], section[severities[i]]

            if (count = split(input["advice"], advice, "\n")) {
              print "\n## Advice from a model\n\n" prose(advice[1]) (count > 1 ? "\n" : "")
              for (i = 2; i <= count; i++) print i - 1 ". " prose(advice[i])
            }
            print "\n## What was checked\n"
            print "Committed files, for keys, unpinned builds, conflicts, broken links, stray files, tests and"
            print "unfinished work, and the recent history. The checks match patterns; none of the code was run."
            if (input["adviceFailure"] != "")
              print "\nThe model gave no advice: " prose(swap(input["adviceFailure"], "\n", " "))
            else if (!count) print "For advice from a model too, give the input `model` or `endpoint`."
          }' "$REMIT_INPUT" > "$REMIT_OUTPUT/report"
