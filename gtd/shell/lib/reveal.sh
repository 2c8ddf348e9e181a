# shellcheck shell=bash
# needs: index settings
reveal() { # directory
  local listed
  is_on core.sparsecheckout || return 0
  listed=$(git -c core.quotePath=false sparse-checkout list)
  case $'\n'$listed$'\n' in
    *$'\n'"$1"$'\n'*) ;;
    *) with_index git sparse-checkout add --skip-checks -- "$1" ;;
  esac
}
