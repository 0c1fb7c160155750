// SPDX-License-Identifier: MIT
/* libpmc's events of NetBurst, numbered as in perf's list. */
#include "ancestors.h"

/* clang-format off */
#define IOQ "all-read=20 all-write=40 mem-uc=80 mem-wc=100 mem-wt=200 mem-wp=400 " \
	"mem-wb=800 own=2000 other=4000 prefetch=8000"
#define BRANCH_TYPES "conditional=2 call=4 return=8 indirect=10"
#define PATHS "nbogus=1 bogus=2"
#define UOPS(code, name, description) \
	MASKED(code, name, description, "all=8000", 0x8000, TAKES_TAG)

const char pctr_p4_events[] =
	MASKED(0, "tc-deliver-mode", "Cycles by what the trace cache does for each thread",
	       "dd=1 db=2 di=4 bd=8 bb=10 bi=20 id=40 ib=80", 0xff, "")
	MASKED(1, "bpu-fetch-request", "Misses in the trace cache", "tcmiss=1", 0x01, "")
	MASKED(2, "itlb-reference", "Look-ups in the instruction TLB", "hit=1 miss=2 hit-uc=4", 0x07, "")
	MASKED(3, "memory-cancel", "Data cache requests cancelled", "st-rb-full=4 64k-conf=8", 0x0c, "")
	MASKED(4, "memory-complete", "Split or uncached loads and stores finished", "lsc=1 ssc=2", 0x03, "")
	MASKED(5, "load-port-replay", "Loads replayed for crossing a line", "split-ld=2", 0x02, "")
	MASKED(6, "store-port-replay", "Stores replayed for crossing a line", "split-st=2", 0x02, "")
	MASKED(7, "mob-load-replay", "Loads replayed because of earlier stores",
	       "no-sta=2 no-std=8 partial-data=10 unalgn-addr=20", 0x3a, "")
	MASKED(8, "page-walk-type", "Walks of the page tables", "dtmiss=1 itmiss=2", 0x03, "")
	MASKED(9, "bsq-cache-reference", "Accesses that reach the L2 or L3",
	       "rd-2ndl-hits=1 rd-2ndl-hite=2 rd-2ndl-hitm=4 rd-3rdl-hits=8 rd-3rdl-hite=10 rd-3rdl-hitm=20 "
	       "rd-2ndl-miss=100 rd-3rdl-miss=200 wr-2ndl-miss=400", 0x73f, "")
	MASKED(10, "ioq-allocation", "Bus transactions", IOQ, 0xefe0, TAKES_BUSREQTYPE NEEDS_EDGE)
	MASKED(11, "ioq-active-entries", "Bus transactions in flight, summed each cycle", IOQ, 0xefe0, TAKES_BUSREQTYPE)
	MASKED(12, "fsb-data-activity", "Uses of the bus's DRDY# and DBSY#",
	       "drdy-drv=1 drdy-own=2 drdy-other=4 dbsy-drv=8 dbsy-own=10 dbsy-other=20", 0x1d, OWN_OR_OTHER NEEDS_EDGE)
	MASKED(13, "bsq-allocation", "Requests that enter the bus sequence queue",
	       "req-type0=1 req-type1=2 req-len0=4 req-len1=8 req-io-type=20 req-lock-type=40 req-cache-type=80 "
	       "req-split-type=100 req-dem-type=200 req-ord-type=400 mem-type0=800 mem-type1=1000 mem-type2=2000",
	       0x3fef, NEEDS_EDGE)
	EVENT(14, "bsq-active-entries", "Requests in that queue, summed each cycle")
	MASKED(15, "sse-input-assist", "SSE operands left to microcode", "all=8000", 0x8000, "")
	UOPS(16, "packed-sp-uop", "Uops on vectors of floats")
	UOPS(17, "packed-dp-uop", "Uops on vectors of doubles")
	UOPS(18, "scalar-sp-uop", "SSE uops on one float")
	UOPS(19, "scalar-dp-uop", "SSE2 uops on one double")
	UOPS(20, "64bit-mmx-uop", "Uops on 64-bit vectors of integers")
	UOPS(21, "128bit-mmx-uop", "Uops on 128-bit vectors of integers")
	UOPS(22, "x87-fp-uop", "x87 arithmetic uops")
	MASKED(46, "x87-simd-moves-uop", "x87 and SIMD uops that move or store (port 0) or load (port 2)",
	       "allp0=8 allp2=10", 0x18, TAKES_TAG)
	MASKED(24, "global-power-events", "Cycles while not stopped", "running=1", 0x01, "")
	MASKED(25, "tc-ms-xfer", "Switches from the trace cache to microcode", "cisc=1", 0x01, "")
	MASKED(26, "uop-queue-writes", "Uops queued, by their source", "from-tc-build=1 from-tc-deliver=2 from-rom=4", 0x07, "")
	MASKED(27, "retired-mispred-branch-type", "Mispredicted branches retired, by kind", BRANCH_TYPES, 0x1e, "")
	/* "retired" is how libpmc spells "return" here. */
	MASKED(28, "retired-branch-type", "Branches retired, by kind", BRANCH_TYPES " retired=8", 0x1e, "")
	MASKED(29, "resource-stall", "Stalls for want of a store buffer", "sbfull=20", 0x20, "")
	MASKED(30, "wc-buffer", "Write-combining buffers emptied", "wcb-evicts=1 wcb-full-evict=2", 0x03, "")
	EVENT(31, "b2b-cycles", "Bus cycles with no gap between them")
	EVENT(32, "bnr", "Times that the bus is not ready")
	EVENT(33, "snoop", "Snoops on the bus")
	EVENT(34, "response", "Responses on the bus")
	MASKED(35, "front-end-event", "Uops retired that p4-uop-type tagged", PATHS, 0x03, "")
	MASKED(36, "execution-event", "Uops retired that an event with tag= tagged",
	       "nbogus0=1 nbogus1=2 nbogus2=4 nbogus3=8 bogus0=10 bogus1=20 bogus2=40 bogus3=80", 0xff, "")
	MASKED(37, "replay-event", "Uops retired that a replay tagged", PATHS, 0x03, "")
	MASKED(38, "instr-retired", "Instructions retired, on the wrong path too",
	       "nbogusntag=1 nbogustag=2 bogusntag=4 bogustag=8", 0x0f, "")
	MASKED(39, "uops-retired", "Uops retired, on the wrong path too", PATHS, 0x03, "")
	MASKED(40, "uop-type", "Tags loads and stores for p4-front-end-event", "tagloads=2 tagstores=4", 0x06, "")
	MASKED(41, "branch-retired", "Branches retired, by outcome and prediction", "mmnp=1 mmnm=2 mmtp=4 mmtm=8", 0x0f, "")
	MASKED(42, "mispred-branch-retired", "Mispredicted branches retired", "nbogus=1", 0x01, "")
	MASKED(43, "x87-assist", "x87 cases left to microcode", "fpsu=1 fpso=2 poao=4 poau=8 prea=10", 0x1f, "")
	/* smclear is libpfm's bit 6; libpmc has bit 3. */
	MASKED(44, "machine-clear", "Flushes of the whole pipeline", "clear=1 moclear=4 smclear=40", 0x01, ONE_KEYWORD);
/* clang-format on */
