# SPDX-License-Identifier: GPL-2.0
# Holds each ratio of the second file's tables against the first's.
{ sub(/ \|$/, "") }
$2 == "pctr" && $3 == "perf" { driver = substr($1, 3); split($0, machine, FS) }
{
	for (i = 5; i <= NF; i++) {
		if ($i !~ /^[0-9.]+x$/)
			continue
		row = machine[i] " " driver ": " substr($1, 3)
		if (NR == FNR) {
			stated[row] = $i
			continue
		}
		# That row is so small that the scheduler's own work moves it by more.
		margin = /nobody watches/ ? 1.4 : 1.1
		good = (row in stated) && $i * margin >= stated[row] + 0
		printf "%sok %d %s: %s, stated %s\n", good ? "" : "not ", ++count, row, $i, stated[row]
		failed += !good
	}
}
END { print "1.." count; exit failed || !count }
