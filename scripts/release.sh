#!/usr/bin/env bash
# Builds the release archives and their SHA256SUMS. Needs Go, git and GNU tar.
#   scripts/release.sh [VERSION [DIR]]    defaults: git describe, and dist in the checkout
# The same commit, version and Go release give the same bytes.
set -euo pipefail
shopt -s nullglob

checkout=$(realpath "$(dirname "$0")/..")
version=${1:-$(git -C "$checkout" describe --tags --always --dirty)}
if (($# > 2)) || [[ ! $version =~ ^[[:alnum:]][[:alnum:].+-]*$ ]]; then
  echo "usage: $0 [VERSION [DIR]], with a VERSION such as v1.2.3" >&2
  exit 2
fi
out=$(realpath -m "${2:-$checkout/dist}")
cd "$checkout"
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH CGO_ENABLED=0 GOFLAGS=-trimpath
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# What every archive holds beside its binary.
common=$stage/common
mkdir -p "$out" "$common"/{completions,scripts}
cp -R LICENSE README.md CHANGELOG.md docs "$common"
cp scripts/{fmriprep_loader.py,example.sbatch} "$common/scripts"
go run ./scripts/manpages "$common/man/man1"
go run . completion bash >"$common/completions/fmriprep-go.bash"
go run . completion zsh >"$common/completions/_fmriprep-go"
go run . completion fish >"$common/completions/fmriprep-go.fish"

# copy_licenses DIR: those of the modules that are linked in.
copy_licenses() {
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' . | sort -u |
    while read -r module source; do
      install -D -m 644 -t "$1/$module" "$source"/{LICEN[CS]E,COPYING,NOTICE}*
    done
}

archives=()
for target in {linux,darwin}/{amd64,arm64}; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=fmriprep-go_${version}_${GOOS}_$GOARCH
  cp -R "$common" "$stage/$name"
  copy_licenses "$stage/$name/licenses"
  go build -ldflags "-s -w -X fmriprep-go/cmd.version=$version" -o "$stage/$name/fmriprep-go" .
  tar -C "$stage" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
    --mode=u=rwX,go=rX -czf "$out/$name.tar.gz" "$name"
  archives+=("$name.tar.gz")
done
cd "$out"
sha256sum "${archives[@]}" | tee SHA256SUMS
