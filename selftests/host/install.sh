#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Installs tools/ in a scratch root, builds the example against it, and runs both in a guest.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need g++ pkgconf scdoc binutils
prefix=/opt/pctr root=$scratch/root

tools() { env -u MAKEFLAGS make -s -C "$top/tools" "$1" DESTDIR="$root" PREFIX=$prefix; }

# builds COMPILER LANGUAGE shared|static
builds() {
	local static=() flags
	[[ $3 = shared ]] || static=(--static)
	flags=$(PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root$prefix/lib/pkgconfig \
		pkg-config "${static[@]}" --cflags --libs libpctr) || return
	# shellcheck disable=SC2086 # several words
	"$1" -O2 -Wall -Wextra -Werror "${static[@]}" -x "$2" "$top/tools/examples/region.c" $flags -o "$2-$3" &&
		{ [[ $3 = static ]] || readelf -d "$2-$3" | has '[libpctr.so.1]'; }
}

# pedantic COMPILER LANGUAGE STANDARD: each installed header compiles by itself.
pedantic() {
	local header
	while read -r header; do
		"$1" -std="$3" -pedantic-errors -Wall -Wextra -Werror -fsyntax-only -I"$root$prefix/include" \
			-include "$header" -x "$2" - <<<'int main(void) { return 0; }' || return
	done < <(find "$root$prefix/include" -name '*.h')
}

builds_the_guard() {
	g++ -O2 -Wall -Wextra -Werror -I"$root$prefix/include" "$top/tools/examples/named.cc" \
		-L"$root$prefix/lib" -lpctr -o named
}

# The guest's own pctr goes, so that only the installed one can answer.
boots() {
	tar -cf installed.tar -C "$root" opt -C "$scratch" {c,c++}-{shared,static} named &&
		ldd c++-shared | grep -oP '=> \K/\S+' | tar -rhf installed.tar -T - &&
		"$vm/run" -f installed.tar "
			rm -r /usr/local; tar -xf /pctr/installed.tar -C /; cd /
			export LD_LIBRARY_PATH=$prefix/lib
			echo unloaded \$(./c-shared 2>&1)
			insmod \$PCTR_MODULE
			for program in c-shared c-static c++-shared c++-static; do echo \$program \$(./\$program); done
			$prefix/bin/pctr stat --regions -j -e instructions:u ./named 2>&1
			$prefix/bin/pctr record -e instructions:u -c 100000 split 20000000 && $prefix/bin/pctr report" >said
}

# The loop is a subtraction and a branch.
counts() { near "$(awk -v program="$1" '$1 == program { print $2 }' said)" 2000000; }
uninstalls() { tools uninstall && ! find "$root" ! -type d | grep .; }

check installs tools install
for link in shared static; do
	check builds_as_c.$link builds gcc c $link
	check builds_as_c++.$link builds g++ c++ $link
done
check headers_are_pedantic_c pedantic gcc c c99
check headers_are_pedantic_c++ pedantic g++ c++ c++11
check builds_the_guard builds_the_guard
check boots boots
check the_guard_reads_twenty grep -E '"step", "calls": 1000, [^]]*"least": 20}' said
for program in {c,c++}-{shared,static}; do
	check "counts_its_loop.$program" counts "$program"
done
check the_example_says_why_it_fails grep 'unloaded region: .*module is not loaded' said
check the_command_finds_its_profiler grep sixty said
check uninstalls uninstalls
finish
