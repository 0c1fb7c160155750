#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the examples of the README and docs/ in one guest, and follows their
# links. docs/testing.md says which blocks run.
# shellcheck disable=SC2317 # check() calls the functions
# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

pages=("$top/README.md" "$top"/docs/*.md)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Saves each example as examples/PAGE/LINE.sh or LINE.c.
extract() {
	local to=$scratch/examples/${1##*/}
	mkdir -p "$to"
	awk -v to="$to" '/^```/ { file = /^```(sh|c)$/ ? sprintf("%s/%04d.%s", to, NR, substr($0, 4)) : ""; next }
		file { print >file }' "$1"
	rmdir --ignore-fail-on-non-empty "$to"
}

compiles() {
	cc -Wall -Wextra -Werror -I"$top/tools/lib" -I"$top/include/uapi" "$1" \
		"$build/tools/lib/libpctr.a" -o "${1%.c}" &&
		echo "/tmp/${1#"$scratch"/}" | sed 's/\.c$//' >"${1%.c}.sh"
}

# Leaves each example's output in LINE.sh.log, and LINE.sh.ok if it succeeded.
guest_runs() {
	tar -cf "$scratch/examples.tar" -C "$scratch" examples
	# shellcheck disable=SC2016 # the guest expands them
	"$vm/run" -f "$scratch/examples.tar" -o "$scratch/results.tar" '
		tar -xf /pctr/examples.tar
		. /pctr/tap.sh
		for page in /tmp/examples/*; do
			cd "$(mktemp -d)" && use_driver shared || exit
			for example in "$page"/*.sh; do
				sh -ex -o pipefail "$example" </dev/null >"$example.log" 2>&1 && touch "$example.ok"
			done
		done
		stty -F /dev/ttyS2 raw
		cd /tmp && tar -c examples/*/*.sh.* >/dev/ttyS2 && stty -F /dev/ttyS2 raw' &&
		tar -xmf "$scratch/results.tar" -C "$scratch"
}

succeeded() { tail -n 20 "$1.log" && [[ -e $1.ok ]]; }

anchors() { sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

links_lead_somewhere() {
	local page file anchor status=0
	for page in "${pages[@]}"; do
		while IFS='#' read -r file anchor; do
			file=$(dirname "$page")/${file:-${page##*/}}
			[[ -e $file ]] && { [[ -z $anchor ]] || grep -qxF "$anchor" <(anchors "$file"); } && continue
			echo "${page##*/}: no ${file#"$top"/}${anchor:+#$anchor}"
			status=1
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
	done
	return $status
}

[[ -e $build/tools/lib/libpctr.a ]] || "$vm/build-userland"
for page in "${pages[@]}"; do
	extract "$page"
done
check links_lead_somewhere links_lead_somewhere
for program in "$scratch"/examples/*/*.c; do
	check "${program#"$scratch"/examples/} compiles" compiles "$program"
done
check guest_runs guest_runs
for example in "$scratch"/examples/*/*.sh; do
	check "${example#"$scratch"/examples/}" succeeded "$example"
done
finish
