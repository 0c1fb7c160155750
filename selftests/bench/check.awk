# SPDX-License-Identifier: GPL-2.0
# Holds each ratio of the second file's rows against the first's. See results.tsv.
/^#/ || !$6 { next }
{ row = $1 " " $2 ": " $3; ratio = $6 / ($4 > 1 ? $4 : 1) }
NR == FNR { stated[row] = ratio; next }
{
	# A switch is the difference of two runs, and the scheduler moves each by about 25.
	cost = $4 - ($3 ~ /^Switches/ ? 50 : 0)
	good = (row in stated) && $6 * 1.1 >= stated[row] * cost
	printf "%sok %d %s: %.2fx, stated %.2fx\n", good ? "" : "not ", ++count, row, ratio, stated[row]
	failed += !good
}
END { print "1.." count; exit failed || !count }
