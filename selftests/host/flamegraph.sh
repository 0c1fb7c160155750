#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # check() calls the functions
# Clicks and types on a flame graph in headless Chromium, through WebDriver.
# shellcheck source=selftests/host/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=selftests/lib/tap.sh
. "$top/selftests/lib/tap.sh"

need linux-perf binutils chromium chromium-driver curl jq
odd='</text><script>x="a&amp;"</script>' whole=1180
compile plain -O2 -fno-omit-frame-pointer "$top/selftests/split.c"
objcopy --redefine-sym "ten=$odd" plain split
perf_record perf.data -e cpu-clock:u -c 200000 -g ./split 400000000
# A stray sample in the dynamic linker could match a search.
pctr report --object split --flamegraph graph.svg

# post PATH JQ_OPTIONS...: sends what jq builds, and prints the answer's value.
post() {
	jq -n "${@:2}" | curl -sS --noproxy '*' --max-time 120 --fail-with-body -d @- "$url/$1" | jq -r .value
}

HOME=$scratch TMPDIR=$scratch chromedriver --port=0 >log 2>&1 &
driver=$! url=''
trap 'curl -s --noproxy "*" -X DELETE "$url" >/dev/null || true; kill $driver; rm -rf "$scratch"' EXIT
eventually grep -q 'successfully on port' log
url=http://127.0.0.1:$(grep -oP 'successfully on port \K[0-9]+' log)

flags='--headless --disable-gpu --disable-quic --disable-background-networking'
flags+=' --disable-component-update --window-size=1280,800'
((EUID)) || flags+=' --no-sandbox'
# shellcheck disable=SC2016 # jq expands it
url+=/session/$(post session --arg flags "$flags" \
	'{capabilities: {alwaysMatch: {"goog:chromeOptions": {args: ($flags / " ")}}}}' | jq -er .sessionId)

# shellcheck disable=SC2016 # jq expands them
{
	load() { post url --arg url "file://$scratch/graph.svg" '{$url}'; }
	page() { post execute/sync --arg script "return $1" '{$script, args: []}'; }
	click() {
		post "element/$(post element --arg value "$1" '{using: "css selector", $value}' | jq -r '.[]')/click" '{}'
	}
	press() {
		post actions --argjson value "\"$1\"" \
			'{actions: [{type: "key", id: "keys", actions: [{type: ("keyDown", "keyUp"), $value}]}]}'
	}
	answer() { post alert/text --arg text "$1" '{$text}' && post alert/accept '{}'; }
}

width() { page "Math.round(document.querySelector('$1').getBoundingClientRect().width)"; }
width_of() { width "[data-name=$1] rect"; }
text() { page "document.querySelector('$1').textContent"; }
matches() { page "[...document.querySelectorAll('.match')].map((g) => g.dataset.name).join(' ')"; }
is() { echo "got \"$1\", expected \"$2\"" && [[ $1 = "$2" ]]; }
# share NAME SCALE: what the table gives for a function with all that it calls.
share() {
	pctr report --object split --json --sort symbol |
		jq ".events[0].rows[] | select(.symbol == \"$1\") | .total_percent * $2 / 100 | round"
}

widths_are_the_shares() {
	near "$(width_of sixty)" "$(share sixty $whole)" 100 && near "$(width_of thirty)" "$(share thirty $whole)" 100
}

a_click_zooms_and_reset_undoes_it() {
	is "$(width '#reset')" 0 && click '[data-name=thirty]' && is "$(width_of thirty)" $whole &&
		is "$(width_of main)" $whole && is "$(width_of sixty)" 0 && text '#details' | has 'thirty: ' &&
		click '#reset' && widths_are_the_shares
}

search_marks_and_adds_up() {
	click '#search' && answer SIXT && is "$(matches)" sixty &&
		near "$(text '#matched' | tr -dc 0-9)" "$(share sixty 1000)" 100
}

a_match_within_a_match_counts_once() {
	press / && answer th && is "$(matches)" 'all_three thirty' &&
		near "$(text '#matched' | tr -dc 0-9)" "$(share all_three 1000)" 100
}

escape_resets_both() {
	click '[data-name=sixty]' && press / && answer sixty && press '\ue00c' && is "$(matches)" '' &&
		widths_are_the_shares
}

markup_in_a_name_is_text() {
	local frame='[data-name*=script]'
	text "$frame text" | grep '^</text.*\.\.$' && click "$frame" && is "$(text "$frame text")" "$odd" &&
		is "$(page 'typeof x')" undefined
}

for test in widths_are_the_shares a_click_zooms_and_reset_undoes_it search_marks_and_adds_up \
	a_match_within_a_match_counts_once escape_resets_both markup_in_a_name_is_text; do
	load >/dev/null
	check $test $test
done
finish
