# shellcheck shell=bash
# Sourced by the other scripts: brings .venv up to date with the checkout and puts it first on PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${GTD_VENV:-$root/.venv}
wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"

if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
  echo "Installing gtd and its development tools into $venv" >&2
  [ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --constraint "$root/constraints.txt" --editable "${root}[dev,temporal]"
  printf '%s\n' "$wanted" >"$venv/installed"
fi
export PATH="$venv/bin:$PATH"
