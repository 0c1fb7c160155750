/* SPDX-License-Identifier: GPL-2.0 */
/* What names.c expects of each event name. */
#ifndef NAMES_TABLES_H
#define NAMES_TABLES_H

#include <errno.h>
#include <stdint.h>

/* No event has these registers. */
#define REFUSED UINT64_MAX
#define BOTH_MODES_ENABLED 0x430000
#define P5_BOTH_MODES 0xc0
#define SELECT_INTERRUPT 0x100000
#define ESCR_SECOND_THREAD 0x3
#define CCCR_EDGE_AND_COMPARE 0x1040000

struct twin {
	const char *libpmc, *libpfm;
	const char *keywords; /* in the order of libpfm's masks */
	unsigned int not_by_default;
};

/* The registers are those of libpfm's event, if any, with these bits flipped. */
struct encoding {
	const char *pmu, *spec, *libpfm;
	uint64_t difference;
};

struct alias {
	const char *pmus, *names, *libpfm;
	uint64_t difference;
};

struct meaning {
	const char *pmu, *spec, *text;
};

struct refusal {
	const char *pmu, *spec;
	int error;
	const char *reason;
};

#define ESCR_EVENT(select) ((uint64_t)(select) << 57)
#define ESCR_MASK(bits) ((uint64_t)(bits) << 41)

/* clang-format off */
#define SAME(libpmc, libpfm) { libpmc, libpfm, "", 0 }

static const struct {
	const char *pmu, *libpfm;
} tables[] = {
	{ "netburst", "netburst_p" }, { "core2", "core" }, { "nehalem", "nhm" },
	{ "westmere", "wsm" }, { "sandybridge", "snb" }, { "ivybridge", "ivb" },
	{ "haswell", "hsw" }, { "broadwell", "bdw" }, { "skylake", "skl" },
	{ "icelake", "icl" }, { "sapphire", "spr" }, { "k7", "amd64_k7" },
	{ "k8", "amd64_k8_revg" }, { "k10", "amd64_fam10h_istanbul" },
	{ "bulldozer", "amd64_fam15h_interlagos" }, { "zen", "amd64_fam17h_zen1" },
	{ "zen2", "amd64_fam17h_zen2" }, { "zen3", "amd64_fam19h_zen3" },
	{ "zen4", "amd64_fam19h_zen4" },
};

static const struct twin k7_twins[] = {
	SAME("dc-accesses", "DATA_CACHE_ACCESSES"),
	SAME("dc-misses", "DATA_CACHE_MISSES"),
	{ "dc-refills-from-l2", "DATA_CACHE_REFILLS", "i s e o m", 0 },
	{ "dc-refills-from-system", "DATA_CACHE_REFILLS_FROM_SYSTEM", "i s e o m", 0 },
	{ "dc-writebacks", "DATA_CACHE_LINES_EVICTED", "i s e o m", 0 },
	SAME("l1-dtlb-miss-and-l2-dtlb-hits", "L1_DTLB_MISS_AND_L2_DTLB_HIT"),
	SAME("l1-and-l2-dtlb-misses", "L1_DTLB_AND_L2_DTLB_MISS"),
	SAME("misaligned-references", "MISALIGNED_ACCESSES"),
	SAME("ic-fetches", "INSTRUCTION_CACHE_FETCHES"),
	SAME("ic-misses", "INSTRUCTION_CACHE_MISSES"),
	SAME("l1-itlb-misses", "L1_ITLB_MISS_AND_L2_ITLB_HIT"),
	SAME("l1-l2-itlb-misses", "L1_ITLB_MISS_AND_L2_ITLB_MISS"),
	SAME("retired-instructions", "RETIRED_INSTRUCTIONS"),
	SAME("retired-ops", "RETIRED_UOPS"),
	SAME("retired-branches", "RETIRED_BRANCH_INSTRUCTIONS"),
	SAME("retired-branches-mispredicted", "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS"),
	SAME("retired-taken-branches", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"),
	SAME("retired-taken-branches-mispredicted", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED"),
	SAME("retired-far-control-transfers", "RETIRED_FAR_CONTROL_TRANSFERS"),
	SAME("retired-resync-branches", "RETIRED_BRANCH_RESYNCS"),
	SAME("interrupts-masked-cycles", "INTERRUPTS_MASKED_CYCLES"),
	SAME("interrupts-masked-while-pending-cycles", "INTERRUPTS_MASKED_CYCLES_WITH_INTERRUPT_PENDING"),
	SAME("hardware-interrupts", "INTERRUPTS_TAKEN"),
};

#define STATES "invalid shared exclusive owner modified"
#define PACKETS "command data buffer-release nop"

static const struct twin k8_twins[] = {
	{ "fp-dispatched-fpu-ops", "DISPATCHED_FPU",
	  "add-pipe-excluding-junk-ops multiply-pipe-excluding-junk-ops store-pipe-excluding-junk-ops "
	  "add-pipe-junk-ops multiply-pipe-junk-ops store-pipe-junk-ops", 0x3f },
	SAME("fp-cycles-with-no-fpu-ops-retired", "CYCLES_NO_FPU_OPS_RETIRED"),
	SAME("fp-dispatched-fpu-fast-flag-ops", "DISPATCHED_FPU_OPS_FAST_FLAG"),
	{ "ls-segment-register-load", "SEGMENT_REGISTER_LOADS", "es cs ss ds fs gs hs", 0 },
	SAME("ls-microarchitectural-resync-by-self-modifying-code", "PIPELINE_RESTART_DUE_TO_SELF_MODIFYING_CODE"),
	SAME("ls-microarchitectural-resync-by-snoop", "PIPELINE_RESTART_DUE_TO_PROBE_HIT"),
	SAME("ls-buffer2-full", "LS_BUFFER_2_FULL_CYCLES"),
	{ "ls-locked-operation", "LOCKED_OPS", "locked-instructions cycles-in-request cycles-to-complete", 0x06 },
	SAME("ls-retired-cflush-instructions", "RETIRED_CLFLUSH_INSTRUCTIONS"),
	SAME("ls-retired-cpuid-instructions", "RETIRED_CPUID_INSTRUCTIONS"),
	SAME("dc-access", "DATA_CACHE_ACCESSES"),
	SAME("dc-miss", "DATA_CACHE_MISSES"),
	{ "dc-refill-from-l2", "DATA_CACHE_REFILLS", STATES, 0 },
	{ "dc-refill-from-system", "DATA_CACHE_REFILLS_FROM_SYSTEM", STATES, 0 },
	{ "dc-copyback", "DATA_CACHE_LINES_EVICTED", STATES, 0 },
	SAME("dc-l1-dtlb-miss-and-l2-dtlb-hit", "L1_DTLB_MISS_AND_L2_DTLB_HIT"),
	SAME("dc-l1-dtlb-miss-and-l2-dtlb-miss", "L1_DTLB_AND_L2_DTLB_MISS"),
	SAME("dc-misaligned-data-reference", "MISALIGNED_ACCESSES"),
	SAME("dc-microarchitectural-late-cancel", "MICROARCHITECTURAL_LATE_CANCEL_OF_AN_ACCESS"),
	SAME("dc-microarchitectural-late-cancel-of-an-access", "MICROARCHITECTURAL_LATE_CANCEL_OF_AN_ACCESS"),
	SAME("dc-microarchitectural-early-cancel", "MICROARCHITECTURAL_EARLY_CANCEL_OF_AN_ACCESS"),
	SAME("dc-microarchitectural-early-cancel-of-an-access", "MICROARCHITECTURAL_EARLY_CANCEL_OF_AN_ACCESS"),
	{ "dc-one-bit-ecc-error", "SCRUBBER_SINGLE_BIT_ECC_ERRORS", "scrubber piggyback", 0 },
	{ "dc-dispatched-prefetch-instructions", "PREFETCH_INSTRUCTIONS_DISPATCHED", "load store nta", 0 },
	SAME("bu-cpu-clk-unhalted", "CPU_CLK_UNHALTED"),
	{ "bu-internal-l2-request", "REQUESTS_TO_L2", "ic-fill dc-fill tlb-reload tag-snoop cancelled", 0 },
	{ "bu-fill-request-l2-miss", "L2_CACHE_MISS", "ic-fill dc-fill tlb-reload", 0 },
	{ "bu-fill-into-l2", "L2_FILL_WRITEBACK", "dirty-l2-victim victim-from-l2", 0 },
	SAME("ic-fetch", "INSTRUCTION_CACHE_FETCHES"),
	SAME("ic-miss", "INSTRUCTION_CACHE_MISSES"),
	SAME("ic-refill-from-l2", "INSTRUCTION_CACHE_REFILLS_FROM_L2"),
	SAME("ic-refill-from-system", "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM"),
	SAME("ic-l1-itlb-miss-and-l2-itlb-hit", "L1_ITLB_MISS_AND_L2_ITLB_HIT"),
	SAME("ic-l1-itlb-miss-and-l2-itlb-miss", "L1_ITLB_MISS_AND_L2_ITLB_MISS"),
	SAME("ic-microarchitectural-resync-by-snoop", "PIPELINE_RESTART_DUE_TO_INSTRUCTION_STREAM_PROBE"),
	SAME("ic-instruction-fetch-stall", "INSTRUCTION_FETCH_STALL"),
	SAME("ic-return-stack-hit", "RETURN_STACK_HITS"),
	SAME("ic-return-stack-overflow", "RETURN_STACK_OVERFLOWS"),
	SAME("fr-retired-x86-instructions", "RETIRED_INSTRUCTIONS"),
	SAME("fr-retired-uops", "RETIRED_UOPS"),
	SAME("fr-retired-branches", "RETIRED_BRANCH_INSTRUCTIONS"),
	SAME("fr-retired-branches-mispredicted", "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS"),
	SAME("fr-retired-taken-branches", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"),
	SAME("fr-retired-taken-branches-mispredicted", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED"),
	SAME("fr-retired-far-control-transfers", "RETIRED_FAR_CONTROL_TRANSFERS"),
	SAME("fr-retired-resyncs", "RETIRED_BRANCH_RESYNCS"),
	SAME("fr-retired-near-returns", "RETIRED_NEAR_RETURNS"),
	SAME("fr-retired-near-returns-mispredicted", "RETIRED_NEAR_RETURNS_MISPREDICTED"),
	SAME("fr-retired-taken-branches-mispredicted-by-addr-miscompare", "RETIRED_INDIRECT_BRANCHES_MISPREDICTED"),
	{ "fr-retired-fpu-instructions", "RETIRED_MMX_AND_FP_INSTRUCTIONS", "x87 mmx-3dnow packed-sse-sse2 scalar-sse-sse2", 0x0f },
	{ "fr-retired-fastpath-double-op-instructions", "RETIRED_FASTPATH_DOUBLE_OP_INSTRUCTIONS",
	  "low-op-pos-0 low-op-pos-1 low-op-pos-2", 0x07 },
	SAME("fr-interrupts-masked-cycles", "INTERRUPTS_MASKED_CYCLES"),
	SAME("fr-interrupts-masked-while-pending-cycles", "INTERRUPTS_MASKED_CYCLES_WITH_INTERRUPT_PENDING"),
	SAME("fr-taken-hardware-interrupts", "INTERRUPTS_TAKEN"),
	SAME("fr-decoder-empty", "DECODER_EMPTY"),
	SAME("fr-dispatch-stalls", "DISPATCH_STALLS"),
	SAME("fr-dispatch-stall-from-branch-abort-to-retire", "DISPATCH_STALL_FOR_BRANCH_ABORT"),
	SAME("fr-dispatch-stall-for-serialization", "DISPATCH_STALL_FOR_SERIALIZATION"),
	SAME("fr-dispatch-stall-for-segment-load", "DISPATCH_STALL_FOR_SEGMENT_LOAD"),
	SAME("fr-dispatch-stall-when-reorder-buffer-is-full", "DISPATCH_STALL_FOR_REORDER_BUFFER_FULL"),
	SAME("fr-dispatch-stall-when-reservation-stations-are-full", "DISPATCH_STALL_FOR_RESERVATION_STATION_FULL"),
	SAME("fr-dispatch-stall-when-fpu-is-full", "DISPATCH_STALL_FOR_FPU_FULL"),
	SAME("fr-dispatch-stall-when-ls-is-full", "DISPATCH_STALL_FOR_LS_FULL"),
	SAME("fr-dispatch-stall-when-waiting-for-all-to-be-quiet", "DISPATCH_STALL_WAITING_FOR_ALL_QUIET"),
	SAME("fr-dispatch-stall-when-far-xfer-or-resync-branch-pending", "DISPATCH_STALL_FOR_FAR_TRANSFER_OR_RSYNC"),
	{ "fr-fpu-exceptions", "FPU_EXCEPTIONS",
	  "x87-reclass-microfaults sse-retype-microfaults sse-reclass-microfaults sse-and-x87-microtraps", 0x0f },
	SAME("fr-number-of-breakpoints-for-dr0", "DR0_BREAKPOINT_MATCHES"),
	SAME("fr-number-of-breakpoints-for-dr1", "DR1_BREAKPOINT_MATCHES"),
	SAME("fr-number-of-breakpoints-for-dr2", "DR2_BREAKPOINT_MATCHES"),
	SAME("fr-number-of-breakpoints-for-dr3", "DR3_BREAKPOINT_MATCHES"),
	{ "nb-memory-controller-page-access-event", "DRAM_ACCESSES_PAGE", "page-hit page-miss page-conflict", 0 },
	SAME("nb-memory-controller-page-table-overflow", "MEMORY_CONTROLLER_PAGE_TABLE_OVERFLOWS"),
	{ "nb-memory-controller-turnaround", "MEMORY_CONTROLLER_TURNAROUNDS",
	  "dimm-turnaround read-to-write-turnaround write-to-read-turnaround", 0 },
	{ "nb-memory-controller-bypass-saturation", "MEMORY_CONTROLLER_BYPASS",
	  "memory-controller-hi-pri-bypass memory-controller-lo-pri-bypass "
	  "dram-controller-interface-bypass dram-controller-queue-bypass", 0 },
	{ "nb-sized-commands", "SIZED_COMMANDS",
	  "nonpostwrszbyte nonpostwrszdword postwrszbyte postwrszdword rdszbyte rdszdword rdmodwr", 0 },
	{ "nb-probe-result", "PROBE",
	  "probe-miss probe-hit probe-hit-dirty-no-memory-cancel probe-hit-dirty-with-memory-cancel", 0 },
	{ "nb-ht-bus0-bandwidth", "HYPERTRANSPORT_LINK0", PACKETS, 0 },
	{ "nb-ht-bus1-bandwidth", "HYPERTRANSPORT_LINK1", PACKETS, 0 },
	{ "nb-ht-bus2-bandwidth", "HYPERTRANSPORT_LINK2", PACKETS, 0 },
};

/* As in OProfile's enum netburst_event_code, and Linux's enum P4_PEBS_METRIC. */
static const char netburst_order[] =
	"TC_DELIVER_MODE BPU_FETCH_REQUEST ITLB_REFERENCE MEMORY_CANCEL "
	"MEMORY_COMPLETE LOAD_PORT_REPLAY STORE_PORT_REPLAY MOB_LOAD_REPLAY "
	"PAGE_WALK_TYPE BSQ_CACHE_REFERENCE IOQ_ALLOCATION IOQ_ACTIVE_ENTRIES "
	"FSB_DATA_ACTIVITY BSQ_ALLOCATION BSQ_ACTIVE_ENTRIES SSE_INPUT_ASSIST "
	"PACKED_SP_UOP PACKED_DP_UOP SCALAR_SP_UOP SCALAR_DP_UOP 64BIT_MMX_UOP "
	"128BIT_MMX_UOP X87_FP_UOP TC_MISC GLOBAL_POWER_EVENTS TC_MS_XFER "
	"UOP_QUEUE_WRITES RETIRED_MISPRED_BRANCH_TYPE RETIRED_BRANCH_TYPE "
	"RESOURCE_STALL WC_BUFFER B2B_CYCLES BNR SNOOP RESPONSE FRONT_END_EVENT "
	"EXECUTION_EVENT REPLAY_EVENT INSTR_RETIRED UOPS_RETIRED UOPS_TYPE "
	"BRANCH_RETIRED MISPRED_BRANCH_RETIRED X87_ASSIST MACHINE_CLEAR "
	"INSTR_COMPLETED ";
static const char replay_order[] =
	"L1_LD_MISS L2_LD_MISS DTLB_LD_MISS DTLB_ST_MISS DTLB_ALL_MISS BR_MSP "
	"MOB_LD_REPLAY SP_LD_RET SP_ST_RET";

static const char p4_with_edge[] = " IOQ_ALLOCATION FSB_DATA_ACTIVITY BSQ_ALLOCATION ";
static const char p4_with_own_default[] = " FSB_DATA_ACTIVITY MACHINE_CLEAR ";
/* libpmc lacks the first two. */
static const char p4_unlike_libpfm[] =
	" TC_MISC INSTR_COMPLETED BSQ_ACTIVE_ENTRIES B2B_CYCLES BNR SNOOP RESPONSE "
	"UOPS_TYPE MISPRED_BRANCH_RETIRED ";

static const struct encoding unlike_libpfm[] = {
	{ "k8", "k8-ls-microarchitectural-late-cancel", NULL, 0x430025 },
	{ "k8", "k8-nb-memory-controller-dram-command-slots-missed", NULL, 0x4300e2 },
	{ "k8", "k8-dc-dcache-accesses-by-locks", "DCACHE_MISSES_BY_LOCKED_INSTRUCTIONS", 0x100 },
	{ "k8", "k8-dc-dcache-accesses-by-locks,mask=misses", "DCACHE_MISSES_BY_LOCKED_INSTRUCTIONS", 0 },
	{ "k8", "k8-dc-dcache-accesses-by-locks,mask=accesses", NULL, 0x43014c },
	{ "netburst", "p4-bsq-active-entries", "BSQ_active_entries:REQ_TYPE0", ESCR_MASK(1) },
	{ "netburst", "p4-b2b-cycles", "b2b_cycles:BIT1", ESCR_MASK(2) },
	{ "netburst", "p4-bnr", "bnr:BIT0", ESCR_MASK(1) },
	{ "netburst", "p4-snoop", "snoop:BIT2", ESCR_MASK(4) },
	{ "netburst", "p4-response", "response:BIT1", ESCR_MASK(2) },
	{ "netburst", "p4-uop-type", "uops_type:TAGLOADS:TAGSTORES", 0 },
	{ "netburst", "p4-uop-type,mask=tagloads", "uops_type:TAGLOADS", 0 },
	{ "netburst", "p4-uop-type,mask=tagstores", "uops_type:TAGSTORES", 0 },
	{ "netburst", "p4-mispred-branch-retired", "mispred_branch_retired", 0 },
	{ "netburst", "p4-mispred-branch-retired,mask=nbogus", "mispred_branch_retired", 0 },
	{ "netburst", "p4-retired-branch-type,mask=retired", "retired_branch_type:RETURN", 0 },
	{ "netburst", "p4-x87-simd-moves-uop", "x87_FP_uop", ESCR_EVENT(0x04 ^ 0x2e) | ESCR_MASK(0x8018) },
	{ "netburst", "p4-x87-simd-moves-uop,mask=allp2", "x87_FP_uop", ESCR_EVENT(0x04 ^ 0x2e) | ESCR_MASK(0x8010) },
	{ "netburst", "p4-machine-clear", "machine_clear:CLEAR", 0 },
	{ "netburst", "p4-fsb-data-activity", "FSB_data_activity:DRDY_DRV:DRDY_OTHER:DBSY_DRV:DBSY_OWN:e", 0 },
};

/* These four lists are of name=selector, in hexadecimal. */
static const char p5_numbers[] =
	"data-read=0 data-write=1 data-tlb-miss=2 data-read-miss=3 data-write-miss=4 "
	"write-hit-to-m-or-e-state-lines=5 data-cache-lines-written-back=6 "
	"external-snoops=7 external-data-cache-snoop-hits=8 "
	"memory-accesses-in-both-pipes=9 bank-conflicts=a "
	"misaligned-data-or-io-references=b code-read=c code-tlb-miss=d "
	"code-cache-miss=e any-segment-register-loaded=f branches=12 btb-hits=13 "
	"taken-branch-or-btb-hit=14 pipeline-flushes=15 instructions-executed=16 "
	"instructions-executed-v-pipe=17 bus-cycle-duration=18 "
	"write-buffer-full-stall-duration=19 "
	"waiting-for-data-memory-read-stall-duration=1a "
	"stall-on-write-to-an-e-or-m-state-line=1b locked-bus-cycle=1c "
	"io-read-or-write-cycle=1d noncacheable-memory-reads=1e "
	"pipeline-agi-stalls=1f flops=22 breakpoint-match-on-dr0-register=23 "
	"breakpoint-match-on-dr1-register=24 breakpoint-match-on-dr2-register=25 "
	"breakpoint-match-on-dr3-register=26 hardware-interrupts=27 "
	"data-read-or-write=28 data-read-miss-or-write-miss=29";

/* Erratum: L4 has P5_WR_MISS=8. */
static const char l4_p5_numbers[] =
	"P5_RD_MISS=3 P5_WR_MISS=4 P5_RW_MISS=29 P5_EX_MISS=e P5_D_WBACK=6 "
	"P5_RW_TLB=2 P5_EX_TLB=d P5_A_STALL=1f P5_W_STALL=19 P5_R_STALL=1a "
	"P5_X_STALL=1b P5_AGI_STALL=1f P5_PIPLINE_FLUSH=15 P5_NON_CACHE_RD=1e "
	"P5_NCACHE_REFS=1e P5_LOCKED_BUS=1c P5_MEM2PIPE=9 P5_BANK_CONF=a "
	"P5_INSTRS_EX=16 P5_INSTRS_EX_V=17 ";

static const char l4_p6_numbers[] =
	"P6_DATA_MEM_REFS=43 P6_DCU_LINES_IN=45 P6_DCU_M_LINES_IN=46 "
	"P6_DCU_M_LINES_OUT=47 P6_DCU_MISS_OUTSTANDING=48 P6_IFU_IFETCH=80 "
	"P6_IFU_IFETCH_MISS=81 P6_ITLB_MISS=85 P6_IFU_MEM_STALL=86 "
	"P6_ILD_STALL=87 P6_L2_IFETCH=f28 P6_L2_LD=f29 P6_L2_ST=f2a "
	"P6_L2_LINES_IN=24 P6_L2_LINES_OUT=26 P6_L2_M_LINES_INM=25 "
	"P6_L2_M_LINES_OUTM=27 P6_L2_RQSTS=f2e P6_L2_ADS=21 P6_L2_DBUS_BUSY=22 "
	"P6_L2_DBUS_BUSY_RD=23 P6_BUS_DRDY_CLOCKS=62 P6_BUS_LOCK_CLOCKS=63 "
	"P6_BUS_REQ_OUTSTANDING=60 P6_BUS_TRAN_BRD=65 P6_BUS_TRAN_RFO=66 "
	"P6_BUS_TRAN_WB=67 P6_BUS_TRAN_IFETCH=68 P6_BUS_TRAN_INVAL=69 "
	"P6_BUS_TRAN_PWR=6a P6_BUS_TRANS_P=6b P6_BUS_TRANS_IO=6c "
	"P6_BUS_TRAN_DEF=6d P6_BUS_TRAN_BURST=6e P6_BUS_TRAN_ANY=70 "
	"P6_BUS_TRAN_MEM=6f P6_BUS_DATA_RCV=64 P6_BUS_BNR_DRV=61 "
	"P6_BUS_HIT_DRV=7a P6_BUS_HITM_DRV=7b P6_BUS_SNOOP_STALL=7e P6_FLOPS=c1 "
	"P6_FP_COMP_OPS=10 P6_FP_ASSIST=11 P6_MUL=12 P6_DIV=13 "
	"P6_CYCLES_DIV_BUSY=14 P6_LD_BLOCKS=3 P6_SB_DRAINS=4 "
	"P6_MISALING_MEM_REF=5 P6_INST_RETIRED=c0 P6_UOPS_RETIRED=c2 "
	"P6_INST_DECODER=d0 P6_HW_INT_RX=c8 P6_CYCLES_INT_MASKED=c6 "
	"P6_CYCLES_INT_PENDING_AND_MASKED=c7 P6_BR_INST_RETIRED=c4 "
	"P6_BR_MISS_PRED_RETIRED=c5 P6_BR_TAKEN_RETIRED=c9 "
	"P6_BR_MISS_PRED_TAKEN_RET=ca P6_BR_INST_DECODED=e0 P6_BTB_MISSES=e2 "
	"P6_BR_BOGUS=e4 P6_BACLEARS=e6 P6_RESOURCE_STALLS=a2 "
	"P6_PARTIAL_RAT_STALLS=d2 P6_SEGMENT_REG_LOADS=6 P6_CPU_CLK_UNHALTED=79 ";

/* Those that L4 lacks or spells otherwise. Erratum: libpmc has rqsts-dn=d8. */
static const char p6_numbers[] =
	"ifu-fetch=80 ifu-fetch-miss=81 ifu-ifetch-miss=81 bus-trans-wb=67 "
	"fp-comps-ops-exe=10 misalign-mem-ref=5 inst-decoded=d0 "
	"cycles-in-pending-and-masked=c7 emon-kni-pref-dispatched=7 "
	"emon-kni-pref-miss=4b emon-kni-inst-retired=d8 emon-kni-comp-inst-ret=d9 "
	"mmx-instr-exec=b0 mmx-sat-instr-exec=b1 mmx-uops-exec=fb2 "
	"mmx-instr-type-exec=3fb3 fp-mmx-trans=cc mmx-assist=cd mmx-instr-ret=ce "
	"seg-rename-stalls=fd4 seg-reg-renames=fd5 ret-seg-renames=d6 "
	"emon-est-trans=58 emon-thermal-trip=59 br-inst-exec=88 br-missp-exec=89 "
	"br-bac-missp-exec=8a br-cnd-exec=8b br-cnd-missp-exec=8c br-ind-exec=8d "
	"br-ind-missp-exec=8e br-ret-exec=8f br-ret-missp-exec=90 "
	"br-ret-bac-missp-exec=91 br-call-exec=92 br-call-missp-exec=93 "
	"br-ind-call-exec=94 emon-simd-instr-retired=ce emon-synch-uops=d3 "
	"emon-esp-uops=d7 emon-fused-uops-ret=da emon-unfusion=db "
	"emon-pref-rqsts-up=f0 emon-pref-rqsts-dn=f8 emon-sse-sse2-inst-retired=d8 "
	"emon-sse-sse2-comp-inst-retired=d9";

static const struct {
	const char *events, *keywords;
} p6_masks[] = {
	/* Erratum: libpmc has m=1 e=2 s=4 i=8. */
	{ "l2-ifetch l2-ld l2-st l2-rqsts", "m=8 e=4 s=2 i=1 m+e=c" },
	{ "l2-ld l2-lines-in l2-lines-out l2-m-lines-outm", "nonhw=f hw=1f both=3f m+hw=18" },
	{ "bus-drdy-clocks bus-lock-clocks bus-tran-brd bus-tran-rfo bus-trans-wb "
	  "bus-tran-ifetch bus-tran-inval bus-tran-pwr bus-trans-p bus-trans-io "
	  "bus-tran-def bus-tran-burst bus-tran-any bus-tran-mem", "self=0 any=20" },
	{ "emon-kni-pref-dispatched emon-kni-pref-miss", "nta=0 t1=1 t2=2 wos=3" },
	{ "emon-kni-inst-retired emon-kni-comp-inst-ret", "packed-and-scalar=0 scalar=1" },
	{ "mmx-instr-type-exec",
	  "packed-multiply=1 packed-shift=2 pack=4 unpack=8 packed-logical=10 packed-arithmetic=20" },
	{ "fp-mmx-trans", "mmxtofp=0 fptommx=1" },
	{ "seg-rename-stalls seg-reg-renames", "es=1 ds=2 fs=4 gs=8" },
	{ "emon-est-trans", "all=0 freq=2" },
	{ "emon-fused-uops-ret", "all=0 loadop=1 stdsta=2" },
	{ "emon-sse-sse2-inst-retired", "sse-packed-single-scalar-single=1" },
	{ "emon-sse-sse2-comp-inst-retired", "sse-scalar-single=1" },
	{ "emon-sse-sse2-inst-retired emon-sse-sse2-comp-inst-retired",
	  "sse-packed-single=0 sse2-packed-double=2 sse2-scalar-double=3" },
};

static const struct encoding qualified[] = {
	{ "p5", "p5-flops,os", NULL, 0x62 },
	{ "p5", "p5-flops,usr", NULL, 0xa2 },
	{ "p6", "p6-l2-ld,usr,edge,inv,cmask=0x12,umask=m", NULL, 0x12c50829 },
	{ "p6", "p6-inst-retired,os,cmask=010", NULL, 0x084200c0 },
	{ "k7", "k7-dc-misses,os,edge,inv,count=255", "DATA_CACHE_MISSES:k:e:i:c=255", 0 },
	{ "k7", "k7-dc-writebacks,unitmask=moesi,usr,os", "DATA_CACHE_LINES_EVICTED:ALL", 0 },
	{ "k7", "k7-dc-writebacks,unitmask=m+oe", "DATA_CACHE_LINES_EVICTED:MODIFIED:OWNED:EXCLUSIVE", 0 },
	{ "k8", "k8-dc-copyback,count=2,mask=owner,usr", "DATA_CACHE_LINES_EVICTED:OWNED:c=2:u", 0 },
	{ "k8", "k8-dc-copyback,mask=owner,mask=shared+invalid", "DATA_CACHE_LINES_EVICTED:OWNED:SHARED:INVALID", 0 },
	{ "netburst", "p4-branch-retired,mask=mmtp+mmtm,usr", "branch_retired:MMTP:MMTM:u", 0 },
	{ "netburst", "p4-branch-retired,mask=mmtp,mask=mmnp,os", "branch_retired:MMTP:MMNP:k", 0 },
	{ "netburst", "p4-x87-fp-uop,edge", "x87_FP_uop:e", 0 },
	{ "netburst", "p4-x87-fp-uop,complement", "x87_FP_uop:cmpl", 0 },
	{ "netburst", "p4-x87-fp-uop,threshold=15", "x87_FP_uop:thr=15", 0 },
	{ "netburst", "p4-x87-fp-uop,threshold=0", "x87_FP_uop", 1 << 18 },
	{ "netburst", "p4-x87-fp-uop,cascade", "x87_FP_uop", 1 << 30 },
	{ "netburst", "p4-x87-fp-uop,active=any", "x87_FP_uop", 0 },
	{ "netburst", "p4-x87-fp-uop,active=single", "x87_FP_uop", 2 << 16 },
	{ "netburst", "p4-x87-fp-uop,active=both", "x87_FP_uop", 1 << 16 },
	{ "netburst", "p4-x87-fp-uop,active=none", "x87_FP_uop", 3 << 16 },
	{ "netburst", "p4-x87-fp-uop/period=1000/", "x87_FP_uop", 1 << 26 },
	{ "netburst", "p4-x87-fp-uop,tag=9,mask=all", "x87_FP_uop:ALL:TAG0:TAG3", 0 },
	{ "netburst", "p4-ioq-active-entries,busreqtype=17,mask=own", "IOQ_active_entries:TYPE_BIT0:TYPE_BIT4:OWN", 0 },
	{ "netburst", "p4-ioq-allocation,busreqtype=1", "IOQ_allocation:TYPE_BIT0:e", ESCR_MASK(0xefe0) },
	{ "netburst", "p4-fsb-data-activity,mask=dbsy-drv+dbsy-own", "FSB_data_activity:DBSY_DRV:DBSY_OWN:e", 0 },
};

static const struct meaning spellings[] = {
	{ "k8", " K8-DC-Copyback , MASK = Owner + shared ,\tUSR ", "event=0x44,umask=0xa,usr" },
	{ "k7", "k7-dc-writebacks,UNITMASK=MO", "event=0x44,umask=0x18,usr,os" },
	{ "netburst", "P4-BNR,Active=BOTH", "event=0x20,usr,os,active=both" },
	{ "k8", "k8-dc_miss,os", "event=0x41,os" },
	{ "k8", "k8-dc.miss:u", "event=0x41,usr" },
	{ "p5", "p5_rw_miss/clocks/k", "event=0x29,os,clocks" },
	{ "p6", "P6_BUS_TRAN_ANY/umask=0x20/", "event=0x70,umask=0x20,usr,os" },
	{ "netburst", "REPLAY_EVENT.l2_ld_miss.bogus:u", "event=0x25,umask=0x2,usr,replay=2" },
};

static const struct meaning raw_configs[] = {
	{ "netburst", "r4c00060000000000", "event=0x26,umask=0x3,usr,os" },
	{ "netburst", "r4c00060500039000", "event=0x26,umask=0x3,usr" },
	{ "netburst", "r4c00060804030000", "event=0x26,umask=0x3,os" },
	{ "netburst", "r4c000600015d0000", "event=0x26,umask=0x3,cmask=5,usr,os,edge,inv,active=single" },
	{ "netburst", "r2d0000b040060000", "event=0x16,umask=0x8000,usr,os,compare,cascade,tag=5,active=both" },
	{ "netburst", "r4a00020000000009", "event=0x25,umask=0x1,usr,os,replay=9" },
};

static const struct refusal bad_raw_configs[] = {
	{ "netburst", "r5e00000000000000", ERANGE, "up to 46" },
	{ "netburst", "r4a0002000000000a", ERANGE, "up to 9" },
	{ "netburst", "r4a00020000000080", EOPNOTSUPP, "bit 7 of this config's CCCR set" },
	{ "netburst", "r4c00060002000000", EOPNOTSUPP, "bit 25" },
	{ "netburst", "r4c00060080000000", EOPNOTSUPP, "bit 31" },
	{ "netburst", "r4c00060000500000", EOPNOTSUPP, "bit 18 of this config's CCCR clear" },
	{ "netburst", "rcc00060000000000", EOPNOTSUPP, "bit 31 of this config's ESCR set" },
	{ "netburst", "r4c00060600000000", EOPNOTSUPP, "bit 1 " },
	{ "netburst", "r2d00001000000000", EOPNOTSUPP, "bit 4 of this config's ESCR set" },
	{ "netburst", "r2d00002000000000", EOPNOTSUPP, "bit 4 of this config's ESCR clear" },
	{ "netburst", "replay_event:L1_LD_MISS:BR_MSP", EINVAL, "one kind" },
};

static const struct refusal bad_qualifiers[] = {
	{ "k8", "k8-dc-miss,", EINVAL, "empty" },
	{ "k8", "k8-dc-miss, ,usr", EINVAL, "empty" },
	{ "k8", "k8-dc-miss,=1", EINVAL, "empty" },
	{ "k8", "k8-dc-miss,user", EINVAL, "no qualifier \"user\"; it has os usr edge inv count mask" },
	{ "k8", "k8-dc-miss,k8-ic-miss", EINVAL, "one event" },
	{ "k8", "k8-dc-mis,usr", ENOENT, "did you mean \"k8-dc-miss\"" },
	{ "k8", "k8-dc-miss,usr,USR", EINVAL, "repeated" },
	{ "k8", "k8-dc-miss,count=1,count=2", EINVAL, "repeated" },
	{ "p6", "p6-l2-ld,umask=m,umask=e", EINVAL, "repeated" },
	{ "k7", "k7-dc-writebacks,unitmask=m,unitmask=e", EINVAL, "repeated" },
	{ "k8", "k8-dc-miss,edge=0", EINVAL, "takes no value" },
	{ "k8", "k8-dc-miss,count", EINVAL, "needs a value" },
	{ "k8", "k8-dc-miss,count=", EINVAL, "needs a value" },
	{ "k8", "k8-dc-miss,count=-1", EINVAL, "takes a number" },
	{ "k8", "k8-dc-miss,count=08", EINVAL, "takes a number" },
	{ "k8", "k8-dc-miss,count=256", ERANGE, "at most 255" },
	{ "p6", "p6-mul,cmask=99999999999999999999999", ERANGE, "at most 255" },
	{ "netburst", "p4-bnr,threshold=16", ERANGE, "at most 15" },
	{ "netburst", "p4-x87-fp-uop,tag=16", ERANGE, "at most 15" },
	{ "netburst", "p4-ioq-allocation,busreqtype=32", ERANGE, "at most 31" },
	{ "netburst", "p4-bnr,active", EINVAL, "needs a value" },
	{ "netburst", "p4-bnr,active=1", EINVAL, "any, single, both or none" },
};

static const struct refusal bad_masks[] = {
	{ "k8", "k8-dc-copyback,mask=", EINVAL, "needs a value" },
	{ "k8", "k8-dc-copyback,mask=owner+", EINVAL, "empty" },
	{ "k8", "k8-dc-copyback,mask=0x1f", EINVAL, "not a mask of k8-dc-copyback, which has invalid" },
	{ "k8", "k8-dc-copyback,mask=own", EINVAL, "not a mask" },
	{ "k7", "k7-dc-writebacks,unitmask=mxe", EINVAL, "\"x\" is not a mask" },
	{ "k7", "k7-dc-writebacks,unitmask=+", EINVAL, "empty" },
	{ "k7", "k7-dc-misses,unitmask=m", EINVAL, "takes no mask" },
	{ "k8", "k8-dc-miss,mask=owner", EINVAL, "takes no mask" },
	{ "p6", "p6-mmx-uops-exec,umask=m", EINVAL, "takes no mask" },
	{ "p6", "p6-bus-tran-any,umask=self+any", EINVAL, "only one" },
	{ "p6", "p6-emon-kni-pref-miss,umask=t1+t2", EINVAL, "only one" },
	{ "k8", "k8-ls-locked-operation,mask=cycles-in-request,mask=cycles-to-complete", EINVAL, "only one" },
	{ "netburst", "p4-machine-clear,mask=clear+moclear", EINVAL, "only one" },
	{ "netburst", "p4-fsb-data-activity,mask=drdy-own+drdy-other", EINVAL, "own and other" },
	{ "netburst", "p4-fsb-data-activity,mask=dbsy-own+dbsy-other", EINVAL, "own and other" },
};

static const struct refusal unsupported[] = {
	{ "skylake", "k8-dc-miss", EOPNOTSUPP, "of k8, but the PMU is skylake" },
	{ "k7", "k8-dc-miss,usr", EOPNOTSUPP, "of k8, but the PMU is k7" },
	{ "p6", "P5_RW_MISS", EOPNOTSUPP, "of p5, but the PMU is p6" },
	{ "p6", "p4-bnr", EOPNOTSUPP, "of netburst, but the PMU is p6" },
	{ "p5", "p5-flops,edge", EOPNOTSUPP, "p5 has no qualifier \"edge\"" },
	{ "p6", "p6-mul,count=1", EOPNOTSUPP, "cmask" },
	{ "k7", "k7-dc-misses,mask=moesi", EOPNOTSUPP, "unitmask" },
	{ "k8", "k8-dc-miss,cascade", EOPNOTSUPP, "k8 has no qualifier" },
	{ "netburst", "p4-bnr,inv", EOPNOTSUPP, "complement" },
	{ "netburst", "p4-replay-event,precise", EOPNOTSUPP, "PEBS" },
	{ "netburst", "p4-bnr,tag=1", EOPNOTSUPP, "cannot tag" },
	{ "netburst", "p4-bnr,busreqtype=1", EOPNOTSUPP, "IOQ" },
};

static const struct meaning best_names[] = {
	{ "p5", "P5_WR_MISS", "p5-data-write-miss" },
	{ "p5", "r8", "p5-external-data-cache-snoop-hits" },
	{ "p5", "P5_A_STALL:u", "p5-pipeline-agi-stalls" },
	{ "p5", "r10", "" },
	{ "p6", "P6_INST_DECODER", "p6-inst-decoded" },
	{ "p6", "rf29", "p6-l2-ld" },
	{ "p6", "r129", "" },
	{ "k7", "r1f44", "k7-dc-writebacks" },
	{ "k8", "rc4", "k8-fr-retired-taken-branches" },
	{ "k8", "r844", "DATA_CACHE_LINES_EVICTED.OWNED" },
	{ "netburst", "cpu/event=22,umask=0x8000/", "p4-x87-fp-uop" },
	{ "netburst", "cpu/event=45,umask=1/", "instr_completed.NBOGUS" },
	{ "netburst", "cpu/event=37,umask=1,replay=3/", "replay_event.DTLB_LD_MISS" },
};

/* An alias is the first name of its event. */
static const struct meaning old_aliases[] = {
	{ "p5", "p5-instructions-executed", "instructions" },
	{ "p5", "p5-branches", "branches" },
	{ "p5", "p5-data-read-miss-or-write-miss", "dc-misses" },
	{ "p5", "p5-code-cache-miss", "ic-misses" },
	{ "p5", "p5-hardware-interrupts", "interrupts" },
	{ "p6", "p6-cpu-clk-unhalted", "cycles" },
	{ "p6", "p6-inst-retired", "instructions" },
	{ "p6", "p6-br-inst-retired", "branches" },
	{ "p6", "p6-br-miss-pred-retired", "branch-misses" },
	{ "p6", "p6-l2-rqsts", "cache-references" },
	{ "p6", "p6-l2-lines-in", "cache-misses" },
	{ "p6", "p6-dcu-lines-in", "dc-misses" },
	{ "p6", "p6-ifu-fetch-miss", "ic-misses" },
	{ "p6", "p6-hw-int-rx", "interrupts" },
};

#define BRIDGE_TO_WELL " sandybridge ivybridge haswell broadwell "
#define LAKES " skylake icelake sapphire "
#define INTELS " core2 nehalem westmere" BRIDGE_TO_WELL LAKES
#define OPTERONS " k7 k8 k10 bulldozer "
#define ZENS " zen zen2 zen3 zen4 "
#define CYCLES " cycles cpu-cycles unhalted-cycles "
#define BRANCHES " branches branch-instructions "
#define MISPREDICTS " branch-misses branch-mispredicts "
#define L2_MISSES "RD_2ndL_MISS:RD_3rdL_MISS:WR_2ndL_MISS"
#define L1D_FILLS "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:CHANGE_TO_X"

static const struct alias aliases[] = {
	{ " netburst ", CYCLES, "global_power_events:RUNNING", 0 },
	{ " netburst ", " instructions ", "instr_retired:NBOGUSNTAG:NBOGUSTAG", 0 },
	{ " netburst ", BRANCHES, "branch_retired:MMNP:MMNM:MMTP:MMTM", 0 },
	{ " netburst ", MISPREDICTS, "mispred_branch_retired", 0 },
	{ " netburst ", " cache-references ", "BSQ_cache_reference:RD_2ndL_HITS:RD_2ndL_HITE:RD_2ndL_HITM:"
	  "RD_3rdL_HITS:RD_3rdL_HITE:RD_3rdL_HITM:" L2_MISSES, 0 },
	{ " netburst ", " cache-misses ", "BSQ_cache_reference:" L2_MISSES, 0 },
	{ " netburst ", " dc-misses ", "replay_event:NBOGUS:L1_LD_MISS", 0 },
	{ " netburst ", " ic-misses ", "BPU_fetch_request:TCMISS", 0 },

	{ INTELS, CYCLES, "UNHALTED_CORE_CYCLES", 0 },
	{ INTELS, " ref-cycles ", "UNHALTED_REFERENCE_CYCLES", 0 },
	{ INTELS, " instructions ", "INSTRUCTIONS_RETIRED", 0 },
	/* libpfm has only the model's own masks here, not the architectural ones. */
	{ " sandybridge ", BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0x400 },
	{ " sandybridge ", MISPREDICTS, "MISPREDICTED_BRANCH_RETIRED", 0x400 },
	{ " nehalem ", MISPREDICTS, "BR_MISP_RETIRED:NEAR_CALL", 0x200 },
	{ LAKES, BRANCHES, "BR_INST_RETIRED:ALL_BRANCHES", 0 },
	{ LAKES, MISPREDICTS, "BR_MISP_RETIRED:ALL_BRANCHES", 0 },
	{ INTELS, BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0 },
	{ INTELS, MISPREDICTS, "MISPREDICTED_BRANCH_RETIRED", 0 },
	{ " core2 sandybridge ", " cache-references ", "LLC_REFERENCES", 0 },
	{ " core2 sandybridge ", " cache-misses ", "LLC_MISSES", 0 },
	{ " icelake ", " cache-references ", "LONGEST_LAT_CACHE:REFERENCES", 0 },
	{ INTELS, " cache-references ", "LONGEST_LAT_CACHE:REFERENCE", 0 },
	{ INTELS, " cache-misses ", "LONGEST_LAT_CACHE:MISS", 0 },
	{ " core2 ", " dc-misses ", "L1D_REPL", 0 },
	{ " nehalem westmere ", " dc-misses ", "L1D:REPL", 0 },
	{ INTELS, " dc-misses ", "L1D:REPLACEMENT", 0 },
	{ " core2 ", " ic-misses ", "L1I_MISSES", 0 },
	{ " nehalem westmere ", " ic-misses ", "L1I:MISSES", 0 },
	{ BRIDGE_TO_WELL, " ic-misses ", "ICACHE:MISSES", 0 },
	{ " sapphire ", " ic-misses ", "L2_RQSTS:ALL_CODE_RD", 0 },
	{ LAKES, " ic-misses ", "ICACHE_64B:IFTAG_MISS", 0 },
	{ " core2 ", " interrupts ", "HW_INT_RCV", 0 },
	{ " skylake ", " interrupts ", "HW_INTERRUPTS:RECEIVED", 0 },

	{ OPTERONS, CYCLES, "CPU_CLK_UNHALTED", 0 },
	{ OPTERONS ZENS, " instructions ", "RETIRED_INSTRUCTIONS", 0 },
	{ OPTERONS ZENS, BRANCHES, "RETIRED_BRANCH_INSTRUCTIONS", 0 },
	{ OPTERONS, MISPREDICTS, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", 0 },
	{ OPTERONS, " cache-references ", "REQUESTS_TO_L2:INSTRUCTIONS:DATA:TLB_WALK", 0 },
	{ OPTERONS, " cache-misses ", "L2_CACHE_MISS:INSTRUCTIONS:DATA:TLB_WALK", 0 },
	{ " bulldozer ", " dc-misses ", "DATA_CACHE_MISSES:DC_MISS_STREAMING_STORE", 0 },
	{ OPTERONS, " dc-misses ", "DATA_CACHE_MISSES", 0 },
	{ OPTERONS, " ic-misses ", "INSTRUCTION_CACHE_MISSES", 0 },
	{ OPTERONS, " interrupts ", "INTERRUPTS_TAKEN", 0 },

	{ ZENS, CYCLES, "CYCLES_NOT_IN_HALT", 0 },
	{ ZENS, " ref-cycles ", "P0_FREQ_CYCLES_NOT_IN_HALT", 0 },
	{ ZENS, MISPREDICTS, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", 0 },
	/* All eight masks, as in Linux; libpfm's names for these three vary. */
	{ ZENS, " cache-references ", L1D_FILLS ":LS_RD_BLK_C_S:CACHEABLE_IC_READ", 0x700 },
	{ ZENS, " cache-misses ", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS", 0 },
	{ ZENS, " dc-misses ", L1D_FILLS, 0 },
	{ ZENS, " ic-misses ", "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ", 0 },
	/* libpfm lacks the event on the first Zen, and gives it no mask on any. */
	{ " zen ", " interrupts ", NULL, 0x43002c },
	{ ZENS, " interrupts ", "INTERRUPT_TAKEN", 0 },
};
/* clang-format on */

#endif
