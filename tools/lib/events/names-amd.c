// SPDX-License-Identifier: MIT
/* libpmc's events of the K7 and the K8. */
#include "ancestors.h"

/* clang-format off */
#define MOESI "m=10 o=8 e=4 s=2 i=1"
#define STATES "invalid=1 shared=2 exclusive=4 owner=8 modified=10"
#define FILLS "ic-fill=1 dc-fill=2 tlb-reload=4"
#define PACKETS "command=1 data=2 buffer-release=4 nop=8"

const char pctr_k7_events[] =
	EVENT(0x40, "dc-accesses", "Loads and stores")
	EVENT(0x41, "dc-misses", "Misses in the data cache")
	MASKED(0x42, "dc-refills-from-l2", "Data lines that the L2 supplies", MOESI, 0x1f, "")
	MASKED(0x43, "dc-refills-from-system", "Data lines that the system supplies", MOESI, 0x1f, "")
	MASKED(0x44, "dc-writebacks", "Lines that leave the data cache", MOESI, 0x1f, "")
	EVENT(0x45, "l1-dtlb-miss-and-l2-dtlb-hits", "Data pages found in the second TLB only")
	EVENT(0x46, "l1-and-l2-dtlb-misses", "Data pages found in neither TLB")
	EVENT(0x47, "misaligned-references", "Unaligned loads and stores")
	EVENT(0x80, "ic-fetches", "Code reads")
	EVENT(0x81, "ic-misses", "Misses in the instruction cache")
	EVENT(0x84, "l1-itlb-misses", "Code pages found in the second TLB only")
	EVENT(0x85, "l1-l2-itlb-misses", "Code pages found in neither TLB")
	EVENT(0xc0, "retired-instructions", "Instructions retired")
	EVENT(0xc1, "retired-ops", "Uops retired")
	EVENT(0xc2, "retired-branches", "Branches retired, taken or not")
	EVENT(0xc3, "retired-branches-mispredicted", "Mispredicted branches retired")
	EVENT(0xc4, "retired-taken-branches", "Taken branches retired")
	EVENT(0xc5, "retired-taken-branches-mispredicted", "Mispredicted taken branches retired")
	EVENT(0xc6, "retired-far-control-transfers", "Far jumps, calls and returns, and interrupts")
	EVENT(0xc7, "retired-resync-branches", "Restarts of the pipeline")
	EVENT(0xcd, "interrupts-masked-cycles", "Cycles with interrupts off")
	EVENT(0xce, "interrupts-masked-while-pending-cycles", "Cycles with interrupts off and one waiting")
	EVENT(0xcf, "hardware-interrupts", "Interrupts taken");

const char pctr_k8_events[] =
	MASKED(0x00, "fp-dispatched-fpu-ops", "Uops sent to the FPU's pipes; needs a mask",
	       "add-pipe-excluding-junk-ops=1 multiply-pipe-excluding-junk-ops=2 store-pipe-excluding-junk-ops=4 "
	       "add-pipe-junk-ops=8 multiply-pipe-junk-ops=10 store-pipe-junk-ops=20", 0, "")
	EVENT(0x01, "fp-cycles-with-no-fpu-ops-retired", "Cycles in which the FPU retires nothing")
	EVENT(0x02, "fp-dispatched-fpu-fast-flag-ops", "FPU uops that set the flags by the fast path")

	MASKED(0x20, "ls-segment-register-load", "Writes to segment registers",
	       "es=1 cs=2 ss=4 ds=8 fs=10 gs=20 hs=40", 0x7f, "")
	EVENT(0x21, "ls-microarchitectural-resync-by-self-modifying-code", "Restarts because code was written to")
	EVENT(0x22, "ls-microarchitectural-resync-by-snoop", "Restarts because a probe hit a load")
	EVENT(0x23, "ls-buffer2-full", "Cycles with the second load-store queue full")
	MASKED(0x24, "ls-locked-operation", "Locked instructions, or their cycles",
	       "locked-instructions=1 cycles-in-request=2 cycles-to-complete=4", 0x01, ONE_KEYWORD)
	EVENT(0x25, "ls-microarchitectural-late-cancel", "Load-store operations cancelled late")
	EVENT(0x26, "ls-retired-cflush-instructions", "CLFLUSH instructions retired")
	EVENT(0x27, "ls-retired-cpuid-instructions", "CPUID instructions retired")

	EVENT(0x40, "dc-access", "Loads and stores")
	EVENT(0x41, "dc-miss", "Misses in the data cache")
	MASKED(0x42, "dc-refill-from-l2", "Data lines that the L2 supplies", STATES, 0x1f, "")
	MASKED(0x43, "dc-refill-from-system", "Data lines that the system supplies", STATES, 0x1f, "")
	MASKED(0x44, "dc-copyback", "Lines that leave the data cache", STATES, 0x1f, "")
	EVENT(0x45, "dc-l1-dtlb-miss-and-l2-dtlb-hit", "Data pages found in the second TLB only")
	EVENT(0x46, "dc-l1-dtlb-miss-and-l2-dtlb-miss", "Data pages found in neither TLB")
	EVENT(0x47, "dc-misaligned-data-reference", "Unaligned loads and stores")
	EVENT(0x48, "dc-microarchitectural-late-cancel-of-an-access", "Data accesses cancelled late")
	EVENT(0x49, "dc-microarchitectural-early-cancel-of-an-access", "Data accesses cancelled early")
	SYNONYM(0x48, "dc-microarchitectural-late-cancel")
	SYNONYM(0x49, "dc-microarchitectural-early-cancel")
	MASKED(0x4a, "dc-one-bit-ecc-error", "Bits corrected in the data cache", "scrubber=1 piggyback=2", 0x03, "")
	MASKED(0x4b, "dc-dispatched-prefetch-instructions", "Software prefetches", "load=1 store=2 nta=4", 0x07, "")
	MASKED(0x4c, "dc-dcache-accesses-by-locks", "Data accesses of locked instructions", "accesses=1 misses=2", 0x03, "")

	EVENT(0x76, "bu-cpu-clk-unhalted", "Cycles while not halted")
	MASKED(0x7d, "bu-internal-l2-request", "Accesses that reach the L2", FILLS " tag-snoop=8 cancelled=10", 0x1f, "")
	MASKED(0x7e, "bu-fill-request-l2-miss", "Misses in the L2", FILLS, 0x07, "")
	MASKED(0x7f, "bu-fill-into-l2", "Lines that enter or leave the L2", "dirty-l2-victim=1 victim-from-l2=2", 0x03, "")

	EVENT(0x80, "ic-fetch", "Code reads")
	EVENT(0x81, "ic-miss", "Misses in the instruction cache")
	EVENT(0x82, "ic-refill-from-l2", "Code lines that the L2 supplies")
	EVENT(0x83, "ic-refill-from-system", "Code lines that the system supplies")
	EVENT(0x84, "ic-l1-itlb-miss-and-l2-itlb-hit", "Code pages found in the second TLB only")
	EVENT(0x85, "ic-l1-itlb-miss-and-l2-itlb-miss", "Code pages found in neither TLB")
	EVENT(0x86, "ic-microarchitectural-resync-by-snoop", "Restarts because a probe hit code")
	EVENT(0x87, "ic-instruction-fetch-stall", "Cycles in which fetching waits")
	EVENT(0x88, "ic-return-stack-hit", "Returns that the return stack predicts")
	EVENT(0x89, "ic-return-stack-overflow", "Calls that find the return stack full")

	EVENT(0xc0, "fr-retired-x86-instructions", "Instructions retired")
	EVENT(0xc1, "fr-retired-uops", "Uops retired")
	EVENT(0xc2, "fr-retired-branches", "Branches retired, taken or not")
	EVENT(0xc3, "fr-retired-branches-mispredicted", "Mispredicted branches retired")
	EVENT(0xc4, "fr-retired-taken-branches", "Taken branches retired")
	EVENT(0xc5, "fr-retired-taken-branches-mispredicted", "Mispredicted taken branches retired")
	EVENT(0xc6, "fr-retired-far-control-transfers", "Far jumps, calls and returns, and interrupts")
	EVENT(0xc7, "fr-retired-resyncs", "Restarts of the pipeline")
	EVENT(0xc8, "fr-retired-near-returns", "Returns retired")
	EVENT(0xc9, "fr-retired-near-returns-mispredicted", "Mispredicted returns retired")
	EVENT(0xca, "fr-retired-taken-branches-mispredicted-by-addr-miscompare", "Branches retired whose target was mispredicted")
	MASKED(0xcb, "fr-retired-fpu-instructions", "x87, MMX and SSE instructions retired; needs a mask",
	       "x87=1 mmx-3dnow=2 packed-sse-sse2=4 scalar-sse-sse2=8", 0, "")
	MASKED(0xcc, "fr-retired-fastpath-double-op-instructions", "Instructions of two uops retired; needs a mask",
	       "low-op-pos-0=1 low-op-pos-1=2 low-op-pos-2=4", 0, "")
	EVENT(0xcd, "fr-interrupts-masked-cycles", "Cycles with interrupts off")
	EVENT(0xce, "fr-interrupts-masked-while-pending-cycles", "Cycles with interrupts off and one waiting")
	EVENT(0xcf, "fr-taken-hardware-interrupts", "Interrupts taken")
	EVENT(0xd0, "fr-decoder-empty", "Cycles with nothing to dispatch")
	EVENT(0xd1, "fr-dispatch-stalls", "Cycles in which dispatch waits")
	EVENT(0xd2, "fr-dispatch-stall-from-branch-abort-to-retire", "Cycles waiting for a mispredicted branch to retire")
	EVENT(0xd3, "fr-dispatch-stall-for-serialization", "Cycles waiting for a serializing instruction")
	EVENT(0xd4, "fr-dispatch-stall-for-segment-load", "Cycles waiting for a segment register")
	EVENT(0xd5, "fr-dispatch-stall-when-reorder-buffer-is-full", "Cycles waiting for room in the reorder buffer")
	EVENT(0xd6, "fr-dispatch-stall-when-reservation-stations-are-full", "Cycles waiting for room in an integer scheduler")
	EVENT(0xd7, "fr-dispatch-stall-when-fpu-is-full", "Cycles waiting for room in the FPU")
	EVENT(0xd8, "fr-dispatch-stall-when-ls-is-full", "Cycles waiting for room in the load-store unit")
	EVENT(0xd9, "fr-dispatch-stall-when-waiting-for-all-to-be-quiet", "Cycles waiting for all requests to finish")
	EVENT(0xda, "fr-dispatch-stall-when-far-xfer-or-resync-branch-pending", "Cycles waiting for a far transfer or a restart")
	MASKED(0xdb, "fr-fpu-exceptions", "Floating-point cases left to microcode; needs a mask",
	       "x87-reclass-microfaults=1 sse-retype-microfaults=2 sse-reclass-microfaults=4 sse-and-x87-microtraps=8", 0, "")
	EVENT(0xdc, "fr-number-of-breakpoints-for-dr0", "Accesses to the address in DR0")
	EVENT(0xdd, "fr-number-of-breakpoints-for-dr1", "Accesses to the address in DR1")
	EVENT(0xde, "fr-number-of-breakpoints-for-dr2", "Accesses to the address in DR2")
	EVENT(0xdf, "fr-number-of-breakpoints-for-dr3", "Accesses to the address in DR3")

	MASKED(0xe0, "nb-memory-controller-page-access-event", "DRAM accesses, by the state of their page",
	       "page-hit=1 page-miss=2 page-conflict=4", 0x07, "")
	EVENT(0xe1, "nb-memory-controller-page-table-overflow", "Times that too many DRAM pages are open")
	EVENT(0xe2, "nb-memory-controller-dram-command-slots-missed", "Chances to command the DRAM that go unused")
	MASKED(0xe3, "nb-memory-controller-turnaround", "Changes of DIMM or direction on the DRAM bus",
	       "dimm-turnaround=1 read-to-write-turnaround=2 write-to-read-turnaround=4", 0x07, "")
	MASKED(0xe4, "nb-memory-controller-bypass-saturation", "Requests overtaken as often as is allowed",
	       "memory-controller-hi-pri-bypass=1 memory-controller-lo-pri-bypass=2 "
	       "dram-controller-interface-bypass=4 dram-controller-queue-bypass=8", 0x0f, "")
	MASKED(0xeb, "nb-sized-commands", "Uncached reads and writes at the northbridge",
	       "nonpostwrszbyte=1 nonpostwrszdword=2 postwrszbyte=4 postwrszdword=8 rdszbyte=10 rdszdword=20 rdmodwr=40", 0x7f, "")
	MASKED(0xec, "nb-probe-result", "Cache probes, by their outcome",
	       "probe-miss=1 probe-hit=2 probe-hit-dirty-no-memory-cancel=4 probe-hit-dirty-with-memory-cancel=8", 0x0f, "")
	MASKED(0xf6, "nb-ht-bus0-bandwidth", "Dwords sent on HyperTransport link 0", PACKETS, 0x0f, "")
	MASKED(0xf7, "nb-ht-bus1-bandwidth", "Dwords sent on HyperTransport link 1", PACKETS, 0x0f, "")
	MASKED(0xf8, "nb-ht-bus2-bandwidth", "Dwords sent on HyperTransport link 2", PACKETS, 0x0f, "");
/* clang-format on */
