#!/bin/sh
# usage: copy-checkout.sh CHECKOUT NEW. Makes a repository that has the uncommitted work too.
set -eu
mkdir "$2"
git -C "$1" ls-files -z --cached --others --exclude-standard |
  tar -C "$1" --null --ignore-failed-read -T - -cf - | tar -C "$2" -xf -
cd "$2"
git init -q -b main
git add -A
git -c user.name=test -c user.email=test@example.invalid commit -qm copy
