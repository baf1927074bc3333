#!/bin/sh
# Writes the files in this folder with GNU tar. Run it from here.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
pack() { tar -C "$work" -b 1 --owner=0 --group=0 --numeric-owner --mtime=2000-01-01 "$@"; }

printf one > "$work/a.txt"
ln "$work/a.txt" "$work/b.txt"
ln -s a.txt "$work/c.txt"
pack --label=volume.1 -cf links.tar ./c.txt ./a.txt ./b.txt

truncate -s 1M "$work/holes.npy"
pack --sparse --format=gnu -cf sparse-gnu.tar holes.npy
pack --sparse --format=posix -cf sparse-pax.tar holes.npy
