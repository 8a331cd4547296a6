# shellcheck shell=bash
# What every set-up script needs: messages, the download cache and system packages.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/scits

say() { echo "scits: $*" >&2; }

# fail PROBLEM REMEDY
fail() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

# Holds a lock until the calling shell ends, so that two runs never unpack into one folder.
lock_cache() {
  mkdir -p "$cache" || fail "the cache $cache cannot be made." "Set XDG_CACHE_HOME to a folder that you can write."
  exec 9>"$cache/$1.lock"
  flock --nonblock 9 || { say "waiting for another run that installs $1" && flock 9; }
}

apt_offers() {
  [[ $(LC_ALL=C apt-cache policy "$1" 2>/dev/null) =~ Candidate:\ [0-9] ]]
}

# A program of the package's name counts, wherever it came from.
has_package() {
  command -v "$1" >/dev/null || [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

may_sudo() {
  command -v sudo >/dev/null && { sudo --non-interactive true 2>/dev/null || { [[ -t 0 ]] && sudo --validate; }; }
}

need_packages() {
  local package missing=() as_root=()
  for package; do
    has_package "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  command -v apt-get >/dev/null ||
    fail "these programs are missing: ${missing[*]}." "Install them with your system's package manager, and run this again."
  local line="sudo apt-get update && sudo apt-get install -y --no-install-recommends ${missing[*]}"
  say "installing system packages: ${missing[*]}"
  if ((EUID != 0)); then
    may_sudo || fail "system packages are missing, and you may not use sudo. Have an administrator run:" "$line"
    as_root=(sudo)
  fi
  # One unreachable source fails the update, although the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=120 "${missing[@]}" </dev/null >/dev/null ||
    fail "apt could not install ${missing[*]}. To see why, run:" "$line"
}
