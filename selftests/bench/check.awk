# SPDX-License-Identifier: GPL-2.0
# Holds each ratio of the second file's rows against the first's. See results.tsv.
# Of a row that was metered twice, the better ratio counts.
/^#/ || !$6 { next }
{ row = $1 " " $2 ": " $3; ratio = $6 / ($4 > 1 ? $4 : 1) }
NR == FNR { stated[row] = ratio; next }
{
	if (!(row in best))
		rows[++count] = row
	if (ratio > best[row])
		best[row] = ratio
	# A switch is the difference of two runs, and the scheduler moves each by about 25.
	cost = $4 - ($3 ~ /^Switches/ ? 50 : 0)
	good[row] += (row in stated) && $6 * 1.1 >= stated[row] * cost
}
END {
	for (i = 1; i <= count; i++) {
		row = rows[i]
		printf "%sok %d %s: %.2fx, stated %.2fx\n", good[row] ? "" : "not ", i, row, best[row], stated[row]
		failed += !good[row]
	}
	print "1.." count
	exit failed || !count
}
