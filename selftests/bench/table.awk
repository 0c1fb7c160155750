# SPDX-License-Identifier: GPL-2.0
# Turns bench's rows into a table for each driver. The first machine is given
# whole. Each other has one column: the ratio, or without perf the cost.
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
	return sprintf(perfs < 10 * ours ? "%.2fx" : "%.1fx", perfs / ours)
}

!($1 in column) { column[$1] = ++machines; machine[machines] = $1 }
!(($2, $3) in seen) { seen[$2, $3]; name[$2, ++rows[$2]] = $3 }
column[$1] == 1 {
	cells[$2, $3, 1] = cost($4, $5) " | " ($6 ? cost($6, $7) : "") " | " \
		($8 ? commas($8) : "") " | " ($6 ? ratio($4, $6) : "")
}
column[$1] > 1 { cells[$2, $3, column[$1]] = $6 ? ratio($4, $6) : commas($4) }

END {
	for (d = 1; d <= split("direct shared", drivers, " "); d++) {
		head = "| " drivers[d] " | pctr | perf | floor"
		rule = "|---|--:|--:|--:|"
		for (m = 1; m <= machines; m++) {
			head = head " | " machine[m]
			rule = rule "--:|"
		}
		printf "\n%s |\n%s\n", head, rule
		for (r = 1; r <= rows[drivers[d]]; r++) {
			printf "| %s", name[drivers[d], r]
			for (m = 1; m <= machines; m++)
				printf " | %s", cells[drivers[d], name[drivers[d], r], m]
			print " |"
		}
	}
	print ""
}
