# shellcheck shell=bash
# needs: expect
# Git is asked once for the few settings that scripts care about.
read_settings() {
  local names='^(commit\.gpgsign|core\.sparsecheckout|core\.hookspath|hook\..*\.event)$'
  [ "$settings" = unread ] || return 0
  settings=$(git config --type=bool-or-str --get-regexp "$names") || [ $? -eq 1 ] || exit
}

is_on() { # setting
  local after
  read_settings
  after=${settings##*"$1 "}
  [ "$after" != "$settings" ] && [ "${after:0:4}" = true ]
}

# False only where there is surely none, which spares most landings three git commands.
may_have_hook() { # name
  read_settings
  case $settings in *hook*) return 0 ;; esac
  [ -e "$git_dir/hooks/$1" ] || [ -e "$git_dir/commondir" ] || [ -n "${GIT_COMMON_DIR:-}" ]
}
