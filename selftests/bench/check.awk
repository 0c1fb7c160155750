# SPDX-License-Identifier: GPL-2.0
# Holds each ratio of the second file's rows against the first's. See results.tsv.
/^#/ || !$6 { next }
{ row = $1 " " $2 ": " $3; ratio = $6 / ($4 > 1 ? $4 : 1) }
NR == FNR { stated[row] = ratio; next }
{
	# Costs this small are moved by more by the scheduler's own work.
	margin = $3 ~ /^Switches/ && $4 < 250 ? 1.4 : 1.1
	good = (row in stated) && ratio * margin >= stated[row]
	printf "%sok %d %s: %.2fx, stated %.2fx\n", good ? "" : "not ", ++count, row, ratio, stated[row]
	failed += !good
}
END { print "1.." count; exit failed || !count }
