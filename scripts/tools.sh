# Sourced by the other scripts, from the root of the checkout. Each function
# installs only what is missing; all but Debian's packages go under .tools.

tools=$PWD/.tools
PATH=$PATH:/usr/sbin:/sbin

# as_released makes Go build as .goreleaser.yaml does. The tests then drive the code
# that is shipped, and the one that packages it finds all but the link step cached.
as_released() {
  export CGO_ENABLED=${BERTH_TEST_RACE:-0} GOFLAGS
  GOFLAGS="$(go env GOFLAGS) -trimpath"
}

# debian PACKAGE...
debian() {
  local missing=() package as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-unsafe-io "${missing[@]}" >/dev/null
}

# conda_forge PROGRAM PACKAGE... puts PROGRAM, a path within the packages, in PATH.
conda_forge() {
  local program=$1 prefix=$tools/${1##*/}
  shift
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $*" >&2
    return 1
  fi
  [[ -x $prefix/$program ]] || micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  PATH=$prefix/${program%/*}:$PATH
}
