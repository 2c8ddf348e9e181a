# shellcheck shell=bash
# needs: base
validate_file() {
  [ -n "$validator" ] || return 0
  [ -z "$known_valid" ] || [ "$(git hash-object --no-filters -- "$file")" != "$known_valid" ] || return 0
  findings=$(bash -e -o pipefail -c "$validator" 2>&1)
}

check_file() { # file, format command, validate command, hash of content that is known to pass
  local file=$1 formatter=$2 validator=$3 known_valid=$4 findings='' broken code=0
  [ -e .git ] || cd "./$(git rev-parse --show-cdup)" || exit
  [ -f "$file" ] || return 0
  if [ -n "$formatter" ]; then
    make_scratch
    cat "./$file" >"$scratch/original"
    bash -e -o pipefail -c "$formatter" || fail format 1 "the formatter failed on $file: $formatter"
    validate_file && return
    broken=$findings
    cat "$scratch/original" >"$file"
    if validate_file; then
      fail format 1 "the formatter made $file invalid, so it was put back: $formatter"$'\n'"$broken"
    fi
  fi
  validate_file || code=$?
  [ "$code" -ne 0 ] || return 0
  [ "$code" -ne 127 ] || fail command "$code" "cannot validate $file: $findings"
  printf '%s does not pass its check. Mend these findings in that file, and change nothing else:\n\n%s\n' \
    "$file" "$findings"
  fail validate "$code" ''
}
