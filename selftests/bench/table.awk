# SPDX-License-Identifier: GPL-2.0
# Prints rows of results.tsv as a table, with the shared driver first. With
# "machine" set, it prints that machine's rows of those that the first file names.
function commas(number) {
	number = sprintf("%.0f", number)
	while (number ~ /[0-9][0-9][0-9][0-9]/)
		sub(/[0-9][0-9][0-9]($|,)/, ",&", number)
	return number
}

function cost(instructions, operations) {
	return commas(instructions) (operations >= 0.5 ? " (" commas(operations) ")" : "")
}

function ratio(ours, perfs) {
	return perfs && ours > 0 ? sprintf(perfs < 10 * ours ? "%.2fx" : "%.1fx", perfs / ours) : ""
}

/^#/ { next }
machine && NR == FNR { name[++rows] = machine SUBSEP $0; next }
!machine && !(($1, $3) in seen) { seen[$1, $3]; name[++rows] = $1 SUBSEP $3 }
{
	ours[$1, $3, $2] = cost($4, $5)
	gain[$1, $3, $2] = ratio($4, $6)
	if ($6 && !(($1, $3) in perfs))
		perfs[$1, $3] = cost($6, $7)
}

END {
	print "\n| " (machine ? machine : "Machine: operation") " | perf | shared | gain | direct | gain |"
	print "|---|--:|--:|--:|--:|--:|"
	for (r = 1; r <= rows; r++) {
		split(name[r], part, SUBSEP)
		if ((name[r], "shared") in ours || (name[r], "direct") in ours)
			print "| " (machine ? "" : part[1] ": ") part[2] " | " perfs[name[r]] " | " \
				ours[name[r], "shared"] " | " gain[name[r], "shared"] " | " \
				ours[name[r], "direct"] " | " gain[name[r], "direct"] " |"
	}
}
