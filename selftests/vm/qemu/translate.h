/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that the PMU model adds to each translated block. An instruction
 * is tallied when it starts, so one that faults counts again when retried,
 * and a string instruction counts once for each repeat.
 */

#define PMU_OFFSET(field) offsetof(CPUX86State, pmu.field)

static enum pmu_mode pmu_mode_of(DisasContext *s)
{
	return CPL(s) ? PMU_USER : PMU_KERNEL;
}

static void gen_pmu_increment(size_t offset)
{
	TCGv_i64 tally = tcg_temp_new_i64();

	tcg_gen_ld_i64(tally, cpu_env, offset);
	tcg_gen_addi_i64(tally, tally, 1);
	tcg_gen_st_i64(tally, cpu_env, offset);
	tcg_temp_free_i64(tally);
}

static void gen_pmu_block(DisasContext *s)
{
	enum pmu_mode mode = pmu_mode_of(s);
	TCGv_i64 now = tcg_temp_new_i64(), deadline = tcg_temp_new_i64();
	TCGLabel *early = gen_new_label();

	tcg_gen_ld_i64(now, cpu_env, PMU_OFFSET(tally[mode].instructions));
	tcg_gen_ld_i64(deadline, cpu_env, PMU_OFFSET(deadline[mode]));
	tcg_gen_brcond_i64(TCG_COND_LTU, now, deadline, early);
	tcg_temp_free_i64(now);
	tcg_temp_free_i64(deadline);
	gen_helper_pmu_poll(cpu_env, tcg_constant_i32(false));
	gen_set_label(early);
}

/* The last instruction may have been of either mode. */
static void gen_pmu_step(DisasContext *s)
{
	TCGv_i64 early = tcg_const_i64(-1), now = tcg_temp_new_i64(),
		 deadline = tcg_temp_new_i64();
	TCGLabel *done = gen_new_label();

	for (int mode = 0; mode < PMU_MODES; mode++) {
		tcg_gen_ld_i64(now, cpu_env,
			       PMU_OFFSET(tally[mode].instructions));
		tcg_gen_ld_i64(deadline, cpu_env, PMU_OFFSET(deadline[mode]));
		tcg_gen_sub_i64(now, now, deadline);
		tcg_gen_and_i64(early, early, now);
	}
	tcg_gen_brcondi_i64(TCG_COND_LT, early, 0, done);
	tcg_temp_free_i64(early);
	tcg_temp_free_i64(now);
	tcg_temp_free_i64(deadline);
	gen_helper_pmu_poll(cpu_env, tcg_constant_i32(false));
	gen_set_label(done);
}

/* QEMU may take this instruction's code back, so its own ip is left alone. */
static void gen_pmu_store_ip(DisasContext *s, size_t offset)
{
	tcg_gen_addi_tl(s->tmp0, cpu_eip, s->base.pc_next - s->pc_save);
	tcg_gen_st_tl(s->tmp0, cpu_env, offset);
}

static void gen_pmu_instruction(DisasContext *s, CPUX86State *env)
{
	if (env->pmu.precise) {
		gen_pmu_store_ip(s, PMU_OFFSET(next_ip));
		gen_pmu_step(s);
		gen_pmu_store_ip(s, PMU_OFFSET(ip));
	}
	gen_pmu_increment(PMU_OFFSET(tally[pmu_mode_of(s)].instructions));
}

/*
 * Linux uses mfence, and lfence after it, around clock.c's timer, since every
 * real chip with that timer has them. On older chips only the kernel gets them.
 */
static void allow_timer_fence(DisasContext *s, CPUX86State *env)
{
	if (CPL(s) || (s->cpuid_features & CPUID_SSE2))
		return;
	if (x86_ldub_code(env, s) == 0xf0)
		s->cpuid_features |= CPUID_SSE | CPUID_SSE2;
	s->pc--;
}

static void gen_pmu_opcode(DisasContext *s, CPUX86State *env, int opcode)
{
	int operation;

	switch (opcode) {
	case 0xf4: /* hlt */
		gen_helper_pmu_poll(cpu_env, tcg_constant_i32(true));
		return;
	case 0xcc:
		gen_update_cc_op(s);
		gen_update_eip_cur(s);
		gen_helper_check_int3(cpu_env);
		return;
	case 0x1c7: /* cmpxchg8b, cmpxchg16b */
		/* QEMU 7.2 omits this, and so leaves an operand in EFLAGS. */
		gen_update_cc_op(s);
		return;
	case 0x1ae:
		allow_timer_fence(s, env);
		return;
	case 0xff: /* 2 to 5 are indirect calls and jumps */
		operation = x86_ldub_code(env, s) >> 3 & 7;
		s->pc--;
		if (operation < 2 || operation > 5)
			return;
		break;
	case 0x70 ... 0x7f: /* jcc */
	case 0x180 ... 0x18f:
	case 0xc2 ... 0xc3: /* ret */
	case 0xca ... 0xcb:
	case 0xe0 ... 0xe3: /* loop, jcxz */
	case 0xe8 ... 0xeb: /* call, jmp */
		break;
	default:
		return;
	}
	gen_pmu_increment(PMU_OFFSET(tally[pmu_mode_of(s)].branches));
}
