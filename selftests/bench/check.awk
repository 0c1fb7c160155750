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
		good = (row in stated) && $i * 1.1 >= stated[row] + 0
		printf "%sok %d %s: %s, stated %s\n", good ? "" : "not ", ++count, row, $i, stated[row]
		failed += !good
	}
}
END { print "1.." count; exit failed || !count }
