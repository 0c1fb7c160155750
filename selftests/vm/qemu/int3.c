// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU 7.2 drops a translation before the store that outdates it, so another
 * CPU can translate the old bytes again in between. Linux patches its code by
 * way of int3, and dies of one that outlives the patch.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"

void helper_check_int3(CPUX86State *env)
{
	if (cpu_ldub_code(env, env->segs[R_CS].base + env->eip) == 0xcc)
		return;
	tb_flush(env_cpu(env));
	cpu_loop_exit(env_cpu(env));
}
