#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# A guest's "pctr show --prometheus", through promtool and node_exporter.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need curl
# Unpacked, since installing these would start servers that anyone can reach.
bin=$cache/prometheus/usr/bin
[[ -e $bin ]] || (
	open_suite bookworm
	quietly "${apt[@]}" download prometheus prometheus-node-exporter
	for deb in ./*.deb; do dpkg-deb -x "$deb" unpacked; done
	mv -T unpacked "$cache/prometheus"
)

mkdir textfile
# shellcheck disable=SC2016 # the guest expands it
"$vm/run" -o textfile/pctr.prom 'insmod $PCTR_MODULE && stty -F /dev/ttyS2 -onlcr &&
	printf "all = instructions:u, cycles\ncpu 1 = branches:u, branches:u, cpu/event=0xd1,umask=8,cmask=2,inv/" |
	pctr apply - && taskset -c 1 spin 100000000 >/dev/null && pctr show --prometheus >/dev/ttyS2'

"$bin/prometheus-node-exporter" --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
	--collector.textfile --collector.textfile.directory=textfile >log 2>&1 &
exporter=$!
trap 'kill $exporter; rm -rf "$scratch"' EXIT

promtool_accepts_it() { has 'pctr_events_total{' <textfile/pctr.prom && "$bin/promtool" check metrics <textfile/pctr.prom; }

node_exporter_serves_it() {
	eventually grep -q 'Listening on' log &&
		curl -fsS --noproxy '*' "http://$(grep -om 1 '127.0.0.1:[1-9][0-9]*' log)/metrics" >served &&
		grep -x 'node_textfile_scrape_error 0' served && ! grep level=error log
}

# Two counters on each of two CPUs, and three more on one.
every_counter_is_served() {
	grep ^pctr_ served
	[[ $(grep -c '^pctr_events_total{' served) = 7 && $(grep -c '^pctr_inexact{.* 0$' served) = 7 ]]
}

the_count_is_the_loops() {
	near "$(awk '/^pctr_events_total.*cpu="1",event="instructions"/ { printf "%.0f", $2 }' served)" 100000000 50
}

for test in promtool_accepts_it node_exporter_serves_it every_counter_is_served the_count_is_the_loops; do
	check $test $test
done
finish
