#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Fuzzes the parsers and the reader of perf.data under ASan and UBSan.
# PCTR_SEED chooses the mutations, and PCTR_FUZZ multiplies their number.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need linux-perf "${build_packages[@]}"
times=${PCTR_FUZZ:-1} out=$build/sanitized
sanitize=('-fsanitize=address,undefined' -fno-sanitize-recover=all)
read -ra profiler < <(pkg-config --cflags --libs glib-2.0 jansson libdw libelf libzstd ncursesw)

quietly env -u MAKEFLAGS make -C "$top/tools" O="$out" CFLAGS="-Og -g ${sanitize[*]}" \
	"$out/libexec/pctr/pctr-profile"
compile fuzz-spec "${sanitize[@]}" "$host/fuzz-spec.c" "$out/lib/libpctr.a"
mapfile -t objects < <(find "$out/obj/pctr" -name '*.o' ! -name main.o)
compile fuzz-report "${sanitize[@]}" -I"$top/tools/pctr" "$host/fuzz-report.c" "${objects[@]}" \
	"$out/lib/libpctr.a" "${profiler[@]}" -liberty
compile fuzz-report-maps "${sanitize[@]}" -I"$top/tools/pctr" "$host/fuzz-report-maps.c" \
	"$out/obj/pctr/profile/maps.o" "${profiler[@]}"

# Static, since loading the C library's debug file would take most of the time.
compile split -O2 -fno-omit-frame-pointer -static "$top/selftests/split.c"
perf_record plain -e cpu-clock:u -c 500000 ./split 50000000 threads
perf_record rich -e cpu-clock:u,task-clock:u -c 1000000 -g --sample-cpu --sample-identifier \
	--buildid-mmap ./split 50000000 fork
compile shapes -O2 -static -Wl,--eh-frame-hdr "$top/selftests/shapes.c"
dwarf=(-e cpu-clock:u -c 2000000 --call-graph 'dwarf,4096' ./shapes signalled 20000000 realigned 20000000 jit 20000000)
perf_record stacks "${dwarf[@]}"
perf_record - -z "${dwarf[@]}" >packed
perf_record - -e '{cpu-clock,task-clock}:uS' -c 1000000 ./split 50000000 >piped
# Not static, so that most of its tables are in use.
compile small -O2 -g0 "$top/selftests/shapes.c"
compile small_split -O2 -g0 "$top/selftests/split.c"
perf_record tables "${dwarf[@]/shapes/small}"

# A command that fails exits with its memory still allocated.
damaged() {
	ASAN_OPTIONS=detect_leaks=0 ./fuzz-report "$1" $(($2 * times)) "${@:3}" && return
	cat errors
	cp damaged "$out/$1-$3.data" && echo "The file is $out/$1-$3.data"
	false
}

check event_lists ./fuzz-spec events $((4000 * times))
check cpu_lists ./fuzz-spec cpus $((10000 * times))
for file in plain rich; do
	check "a_whole_file_leaks_nothing.$file" "$out/libexec/pctr/pctr-profile" report -i $file --lines
	check "truncated.$file" damaged cut 100 $file
	check "mutated.$file" damaged mutate 200 $file
done
for file in stacks packed piped; do
	check "mutated.$file" damaged mutate 60 $file
done
sample_lines small_split >lines
check mutated.lines damaged lines 200 lines
check unwind_tables damaged tables 25 tables small
check address_spaces ./fuzz-report-maps $((20000 * times))
finish
