// SPDX-License-Identifier: MIT
/* The events of the Pentium Pro, II, III and M. */
#include "ancestors.h"

/* clang-format off */
/* libpmc has these four backwards. */
#define MESI "m=8 e=4 s=2 i=1"
/* Only the Pentium M tells the hardware prefetcher's lines apart. */
#define MESI_HW MESI " nonhw=0 hw=10 both=30"
#define AGENTS "self=0 any=20"
#define PREFETCHES "nta=0 t1=1 t2=2 wos=3"
#define PACKING "packed-and-scalar=0 scalar=1"
#define SEGMENTS "es=1 ds=2 fs=4 gs=8"
#define SSE2 " sse2-packed-double=2 sse2-scalar-double=3"

#define ONE_OF(code, name, description, keywords) \
	MASKED(code, name, description, keywords, 0, ONE_KEYWORD)
#define BUS(code, name, description) \
	MASKED(code, name, description, AGENTS, 0, ONE_KEYWORD L4_TOO)

const char pctr_p6_events[] =
	BOTH(0x03, "ld-blocks", "Loads held up by earlier stores")
	BOTH(0x04, "sb-drains", "Cycles spent emptying the store buffer")
	EVENT(0x05, "misalign-mem-ref", "Unaligned loads and stores")
	BOTH(0x06, "segment-reg-loads", "Writes to segment registers")
	ONE_OF(0x07, "emon-kni-pref-dispatched", "SSE prefetches and weakly ordered stores (III)", PREFETCHES)
	EVENT(0x10, "fp-comps-ops-exe", "Floating-point arithmetic executed; counter 0")
	BOTH(0x11, "fp-assist", "Floating-point cases left to microcode; counter 1")
	BOTH(0x12, "mul", "Multiplications, integer ones too; counter 1")
	BOTH(0x13, "div", "Divisions, integer ones too; counter 1")
	BOTH(0x14, "cycles-div-busy", "Cycles with the divider in use; counter 0")

	BOTH(0x21, "l2-ads", "Addresses sent to the L2")
	BOTH(0x22, "l2-dbus-busy", "Cycles with the L2's data bus in use")
	BOTH(0x23, "l2-dbus-busy-rd", "Cycles with that bus carrying data to the core")
	MASKED(0x24, "l2-lines-in", "Lines that enter the L2", MESI_HW, 0, NEEDS_STATE L4_TOO)
	BOTH(0x25, "l2-m-lines-inm", "Lines that enter the L2 modified")
	MASKED(0x26, "l2-lines-out", "Lines that leave the L2", MESI_HW, 0, NEEDS_STATE L4_TOO)
	MASKED(0x27, "l2-m-lines-outm", "Lines that leave the L2 modified", MESI_HW, 0, NEEDS_STATE L4_TOO)
	MASKED(0x28, "l2-ifetch", "Code reads that reach the L2", MESI, 0x0f, L4_TOO)
	MASKED(0x29, "l2-ld", "Loads that reach the L2", MESI_HW, 0x0f, NEEDS_STATE L4_TOO)
	MASKED(0x2a, "l2-st", "Stores that reach the L2", MESI, 0x0f, L4_TOO)
	MASKED(0x2e, "l2-rqsts", "Accesses of any kind that reach the L2", MESI, 0x0f, L4_TOO)

	BOTH(0x43, "data-mem-refs", "Loads and stores")
	BOTH(0x45, "dcu-lines-in", "Lines that enter the data cache")
	BOTH(0x46, "dcu-m-lines-in", "Lines that enter the data cache modified")
	BOTH(0x47, "dcu-m-lines-out", "Lines that leave the data cache modified")
	/* FreeBSD's driver has 0x47 again. */
	BOTH(0x48, "dcu-miss-outstanding", "Data cache misses in flight, summed each cycle")
	ONE_OF(0x4b, "emon-kni-pref-miss", "SSE prefetches and weak stores that miss all caches (III)", PREFETCHES)
	ONE_OF(0x58, "emon-est-trans", "SpeedStep changes (M)", "all=0 freq=2")
	EVENT(0x59, "emon-thermal-trip", "Time throttled for heat (M)")

	BOTH(0x60, "bus-req-outstanding", "Bus reads in flight, summed each cycle")
	BOTH(0x61, "bus-bnr-drv", "Bus clocks with this CPU asserting BNR#")
	BUS(0x62, "bus-drdy-clocks", "Bus clocks with DRDY# asserted")
	BUS(0x63, "bus-lock-clocks", "Bus clocks with LOCK# asserted")
	BOTH(0x64, "bus-data-rcv", "Bus clocks with data arriving")
	BUS(0x65, "bus-tran-brd", "Whole lines read over the bus")
	BUS(0x66, "bus-tran-rfo", "Lines read over the bus in order to write them")
	ONE_OF(0x67, "bus-trans-wb", "Lines written back over the bus", AGENTS)
	BUS(0x68, "bus-tran-ifetch", "Code reads over the bus")
	BUS(0x69, "bus-tran-inval", "Invalidations on the bus")
	BUS(0x6a, "bus-tran-pwr", "Bus writes of less than a line")
	BUS(0x6b, "bus-trans-p", "Bus transfers of less than a line")
	BUS(0x6c, "bus-trans-io", "Bus transfers to and from I/O ports")
	BUS(0x6d, "bus-tran-def", "Bus requests that are answered later")
	BUS(0x6e, "bus-tran-burst", "Bus transfers of a whole line")
	BUS(0x6f, "bus-tran-mem", "Bus transfers to and from memory")
	BUS(0x70, "bus-tran-any", "Bus transactions of any kind")
	BOTH(0x79, "cpu-clk-unhalted", "Cycles while not halted")
	BOTH(0x7a, "bus-hit-drv", "Bus clocks with this CPU asserting HIT#")
	BOTH(0x7b, "bus-hitm-drv", "Bus clocks with this CPU asserting HITM#")
	BOTH(0x7e, "bus-snoop-stall", "Bus clocks spent waiting for a snoop")

	EVENT(0x80, "ifu-fetch", "Code reads")
	EVENT(0x81, "ifu-fetch-miss", "Code reads that miss the instruction cache")
	BOTH(0x85, "itlb-miss", "Misses in the instruction TLB")
	BOTH(0x86, "ifu-mem-stall", "Cycles in which fetching waits")
	BOTH(0x87, "ild-stall", "Cycles in which the length decoder waits")
	EVENT(0x88, "br-inst-exec", "Branches executed, retired or not (M)")
	EVENT(0x89, "br-missp-exec", "Branches found mispredicted on execution (M)")
	EVENT(0x8a, "br-bac-missp-exec", "Branches found mispredicted on decoding (M)")
	EVENT(0x8b, "br-cnd-exec", "Conditional branches executed (M)")
	EVENT(0x8c, "br-cnd-missp-exec", "Mispredicted conditional branches executed (M)")
	EVENT(0x8d, "br-ind-exec", "Indirect branches executed (M)")
	EVENT(0x8e, "br-ind-missp-exec", "Mispredicted indirect branches executed (M)")
	EVENT(0x8f, "br-ret-exec", "Returns executed (M)")
	EVENT(0x90, "br-ret-missp-exec", "Returns found mispredicted on execution (M)")
	EVENT(0x91, "br-ret-bac-missp-exec", "Returns found mispredicted on decoding (M)")
	EVENT(0x92, "br-call-exec", "Calls executed (M)")
	EVENT(0x93, "br-call-missp-exec", "Mispredicted calls executed (M)")
	EVENT(0x94, "br-ind-call-exec", "Indirect calls executed (M)")
	BOTH(0xa2, "resource-stalls", "Cycles spent waiting for a free buffer entry")

	EVENT(0xb0, "mmx-instr-exec", "MMX instructions executed (II)")
	EVENT(0xb1, "mmx-sat-instr-exec", "Saturating MMX instructions executed (II, III)")
	MASKED(0xb2, "mmx-uops-exec", "MMX uops executed (II, III)", "", 0x0f, "")
	MASKED(0xb3, "mmx-instr-type-exec", "MMX instructions executed, by kind (II, III)",
	       "packed-multiply=1 packed-shift=2 pack=4 unpack=8 packed-logical=10 packed-arithmetic=20", 0x3f, "")

	BOTH(0xc0, "inst-retired", "Instructions retired")
	BOTH(0xc1, "flops", "Floating-point arithmetic retired; counter 0")
	BOTH(0xc2, "uops-retired", "Uops retired")
	BOTH(0xc4, "br-inst-retired", "Branches retired, taken or not")
	BOTH(0xc5, "br-miss-pred-retired", "Mispredicted branches retired")
	BOTH(0xc6, "cycles-int-masked", "Cycles with interrupts off")
	BOTH(0xc7, "cycles-int-pending-and-masked", "Cycles with interrupts off and one waiting")
	BOTH(0xc8, "hw-int-rx", "Interrupts that arrive")
	BOTH(0xc9, "br-taken-retired", "Taken branches retired")
	BOTH(0xca, "br-miss-pred-taken-ret", "Mispredicted taken branches retired")
	ONE_OF(0xcc, "fp-mmx-trans", "Switches between x87 and MMX (II, III)", "mmxtofp=0 fptommx=1")
	EVENT(0xcd, "mmx-assist", "EMMS instructions executed (II, III)")
	EVENT(0xce, "mmx-instr-ret", "MMX instructions retired (II)")
	EVENT(0xce, "emon-simd-instr-retired", "MMX instructions retired (M)")

	EVENT(0xd0, "inst-decoded", "Instructions decoded")
	BOTH(0xd2, "partial-rat-stalls", "Stalls on a partly written register or flags")
	EVENT(0xd3, "emon-synch-uops", "Uops that bring the stack pointer up to date (M)")
	MASKED(0xd4, "seg-rename-stalls", "Stalls in renaming a segment register (II, III)", SEGMENTS, 0x0f, "")
	MASKED(0xd5, "seg-reg-renames", "Segment registers renamed (II, III)", SEGMENTS, 0x0f, "")
	EVENT(0xd6, "ret-seg-renames", "Renamings of segment registers retired (II, III)")
	EVENT(0xd7, "emon-esp-uops", "Uops that the stack engine handles (M)")
	ONE_OF(0xd8, "emon-kni-inst-retired", "SSE instructions retired (III)", PACKING)
	ONE_OF(0xd8, "emon-sse-sse2-inst-retired", "SSE and SSE2 instructions retired (M)",
	       "sse-packed-single=0 sse-packed-single-scalar-single=1" SSE2)
	ONE_OF(0xd9, "emon-kni-comp-inst-ret", "SSE arithmetic retired (III)", PACKING)
	ONE_OF(0xd9, "emon-sse-sse2-comp-inst-retired", "SSE and SSE2 arithmetic retired (M)",
	       "sse-packed-single=0 sse-scalar-single=1" SSE2)
	ONE_OF(0xda, "emon-fused-uops-ret", "Fused uops retired (M)", "all=0 loadop=1 stdsta=2")
	EVENT(0xdb, "emon-unfusion", "Fused uops split by an exception (M)")

	BOTH(0xe0, "br-inst-decoded", "Branches decoded")
	BOTH(0xe2, "btb-misses", "Branches not found in the target buffer")
	BOTH(0xe4, "br-bogus", "Predictions for what proves not to be a branch")
	BOTH(0xe6, "baclears", "Times that the decoder redirects fetching")
	EVENT(0xf0, "emon-pref-rqsts-up", "Prefetches of ascending addresses (M)")
	/* FreeBSD's driver has 0xd8, which counts SSE instructions. */
	EVENT(0xf8, "emon-pref-rqsts-dn", "Prefetches of descending addresses (M)")

	SYNONYM(0xc7, "cycles-in-pending-and-masked")
	L4(0x05, "misaling-mem-ref", "The same as p6-misalign-mem-ref")
	L4(0x10, "fp-comp-ops", "The same as p6-fp-comps-ops-exe")
	MASKED(0x67, "bus-tran-wb", "The same as p6-bus-trans-wb", AGENTS, 0, ONE_KEYWORD L4_ONLY)
	L4(0x80, "ifu-ifetch", "The same as p6-ifu-fetch")
	L4(0x81, "ifu-ifetch-miss", "The same as p6-ifu-fetch-miss")
	L4(0xd0, "inst-decoder", "The same as p6-inst-decoded");
/* clang-format on */
