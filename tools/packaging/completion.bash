# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for pctr(1), on the bash-completion package.

_pctr_offer() { mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur"); }

# Completes the last name of a list, in either letter case.
_pctr_list() {
	local last=${cur##*,} name
	for name; do
		[[ ${name,,} != "${last,,}"* ]] || COMPREPLY+=("${cur%"$last"}$name")
	done
	__ltrim_colon_completions "$cur"
}

_pctr_events() {
	local i pmu=() names
	for ((i = 2; i < cword - 1; i++)); do
		[[ ${words[i]} != --pmu ]] || pmu=(--pmu "${words[i + 1]}")
	done
	mapfile -t names < <("$program" list "${pmu[@]}" 2>/dev/null | grep -o '^[^ -][^ ]*')
	_pctr_list "${names[@]}"
}

_pctr_metrics() {
	local names
	mapfile -t names < <("$program" list Metrics: 2>/dev/null | awk '$1 == "-M" { print $2 }')
	_pctr_list "${names[@]}"
}

_pctr_counters() {
	local path names=()
	for path in /sys/class/pctr/all/{ctr,fixed}*; do
		[[ ! -d $path ]] || names+=("${path##*/}")
	done
	_pctr_offer "${names[@]}"
}

# Fails unless the word before is an option that takes a value.
_pctr_value() {
	case $prev in
	-e | --event) _pctr_events ;;
	-M | --metrics) _pctr_metrics ;;
	--td-level) _pctr_offer 1 2 ;;
	--pmu) _pctr_offer "$("$program" list --pmus)" ;;
	--counter) _pctr_counters ;;
	-p | --pid) _pids ;;
	-[io] | --baseline | --input | --output | --flamegraph | --report) _filedir ;;
	-G | --cgroup | --for-each-cgroup)
		mapfile -t COMPREPLY < <(cd /sys/fs/cgroup && compgen -d -- "$cur")
		;;
	-s | --sort) _pctr_list process pid thread cpu object symbol line ;;
	--call-graph) _pctr_offer dwarf fp ;;
	--callers | --callees | --thread) ;;
	-[Dt] | --delay | --fail-above | --tid | --tolerance) ;;
	-[CcFInrx] | --cpu | --count | --freq | --repeat | --ring-kb | --process | --object | --symbol) ;;
	*) return 1 ;;
	esac
}

_pctr() {
	local cur prev words cword program=$1 i
	local -A options=(
		[show]='--json --prometheus -I -o'
		[list]='--json --pmu --pmus'
		[explain]='-M --json --pmu'
		[set]='-C -c -e -g --counter --direct'
		[clear]='-C --samples'
		[apply]='--check'
		[stat]='-A -a -C -D -d -e -G -I -M -o -p -r -t -x --baseline --compare --direct --estimate
			--fail-above --for-each-cgroup --json --td-level --topdown
			--per-core --per-socket --per-thread --regions --rerun --tolerance'
		[record]='-a -C -c -e -F -G -g -o -p --call-graph --direct --ring-kb'
		[report]='-C -e -i -p --callees --callers --flamegraph --folded --inline --json --lines
			--no-children --no-inline --object --process --sort --symbol --thread --total'
		[annotate]='-e -i --json --object'
		[diff]='-e --flamegraph --json --object --process --sort --symbol'
		[top]='-C -c -e -F -G -g -I -M -n -p --call-graph --cgroups --direct'
		[doctor]='--json --report'
	)
	_init_completion -n : || return

	if ((cword == 1)); then
		_pctr_offer "${!options[@]}" --help --version
		return
	fi
	# The first operand of these is a command, with a completion of its own.
	if [[ ${words[1]} = stat || ${words[1]} = record ]]; then
		for ((i = 2; i <= cword; i++)); do
			case ${words[i]} in
			-[DMt] | --baseline | --delay | --fail-above | --metrics | --td-level | --tid | --tolerance) ((i++)) ;;
			-[CcFIeoprx] | --cpu | --count | --event | --freq | --output | --pid | --repeat | --ring-kb)
				((i++))
				;;
			-G | --call-graph | --cgroup | --for-each-cgroup) ((i++)) ;;
			-*) ;;
			*)
				# COMP_WORDS is also split at the colons of event names.
				COMP_WORDS=("${words[@]}") COMP_CWORD=$cword
				_command_offset $i
				return
				;;
			esac
		done
	fi
	_pctr_value && return
	case $cur:${words[1]} in
	-*) _pctr_offer "${options[${words[1]}]-}" --help ;;
	*:list | *:explain | *:set) _pctr_events ;;
	*:clear) _pctr_counters ;;
	*:apply | *:diff) _filedir ;;
	esac
}

complete -F _pctr pctr
